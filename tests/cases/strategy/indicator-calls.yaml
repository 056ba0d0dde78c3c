metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  - EMA(40)
  - {name: range_9, type: ATR(9)}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
