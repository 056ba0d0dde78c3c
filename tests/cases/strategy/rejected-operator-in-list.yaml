metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators: [RSI(9)]
entry_conditions:
  - {ranking_rules: [{field: rsi_9, method: top_n, value: 3}, {field: rsi_9, method: bottom_n, value: 3}], logical_operator: OR}
  - close > 2
exit_conditions: [{condition: rsi_9 > 45, join: and}, rsi_9 < 55]
