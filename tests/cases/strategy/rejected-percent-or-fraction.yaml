metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators: [RSI(9)]
entry_conditions: [rsi_9 < 25]
exit_conditions: {stop_loss_percent: 0.4}
position_sizing: {method: equal_weight, max_position_pct: 12, min_position_pct: 0.3}
