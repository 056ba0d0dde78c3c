metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators: [RSI(9)]
entry_conditions:
  ranking_rules:
    - {field: rsi_9, order: descending, ascending: true, value: 15}
