metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators: [RSI(9)]
entry_conditions:
  - {field: rsi_9, sort: asc, ascending: true, value: 15}
  - {field: rsi_9, direction: top_n, value: 12}
