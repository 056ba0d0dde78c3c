metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  - {name: Trend, type: SMA, period: 9}
  - {name: Fast, type: EMA, period: 4}
  - {name: close-Fast, expression: close / 2}
entry_conditions:
  - Trend > trend
  - close-Fast > 0
