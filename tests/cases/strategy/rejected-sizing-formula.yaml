metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators: [RSI(9)]
entry_conditions: [rsi_9 < 25]
position_sizing: {method: custom_formula}
