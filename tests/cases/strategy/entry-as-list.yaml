metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
entry_conditions:
  - close > ema_40
  - Condition: volume > 5000
  - {rule: ema_40, order: top_percent, value: 25}
  - logical_operator: or
