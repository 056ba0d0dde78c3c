metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators: [RSI(9)]
entry_conditions:
  - {condition: rsi_9 < 25, logic: OR}
  - rsi_9 > 80
exit_conditions: {stop_loss_pct: 0.1}
risk_management:
  conditional_exits: [rsi_9 > 45, rsi_9 < 55]
  exit_operator: AND
