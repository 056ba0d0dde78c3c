metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators: [RSI(9)]
entry_conditions: [rsi_9 < 25]
exit_conditions: {stop_loss_pct: 6, take_profit_percent: 150}
risk_management: {trailing_stop_percentage: 4}
