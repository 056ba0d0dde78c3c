metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators: [RSI(9)]
entry_conditions: [rsi_9 < 25]
risk_management:
  high_volatility:
    exit_conditions: {stop_loss_pct: 0.03}
    position_sizing: {method: risk_parity}
