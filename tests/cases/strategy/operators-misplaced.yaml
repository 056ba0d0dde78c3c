metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators: [RSI(9)]
entry_conditions: [rsi_9 < 25, rsi_9 > 80]
logical_operator: OR
risk_management:
  conditional_exits: [rsi_9 > 45, rsi_9 < 55]
  exit_operator: AND
