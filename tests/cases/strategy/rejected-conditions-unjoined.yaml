metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators: [EMA(40), RSI(9)]
entry_conditions:
  close > 1.02 * ema_40
  rsi_9 < 35
exit_conditions:
  - 30 < rsi_9 < 70 and close <= ema_40
  - AND
  - (close - ema_40) / ema_40 >= 0.2
