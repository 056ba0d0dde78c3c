metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators: [EMA(40)]
entry_conditions:
  - close > ema_40
  - logical_operator: OR
  - volume > 900
  - low > 2
