metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators: [RSI(9)]
entry_conditions:
  ranking_rules:
    - {field: rsi_9, method: bottom_percent}
    - {field: rsi_9, method: top_percent, value: 130}
    - {field: rsi_9, method: top_n, value: 0.2}
    - {field: rsi_9, method: percentile_range, percentile_min: 70, percentile_max: 40}
    - {field: rsi_9, method: top_n, value: 8, order: ascending}
position_sizing: {method: factor_weighted}
