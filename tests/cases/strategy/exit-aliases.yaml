metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
exit_conditions:
  stop_loss: 0.06
  profit_target: 0.3
  max_holding_days: 45
  trailing_stop: 0.12
