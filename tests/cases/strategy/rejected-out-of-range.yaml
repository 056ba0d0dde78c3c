metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
    - {name: a, type: SMA, period: 400}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
exit_conditions:
  stop_loss_pct: 0.8
