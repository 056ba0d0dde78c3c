metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  - {name: fast, type: EMA, period: 8}
  - {name: slow, type: EMA, period: 34}
  - {name: gap, expression: EMA(8) - slow.value}
entry_conditions:
  - gap ≥ 0 AND volume > 2,400,000
  - close > fast & fast > slow
