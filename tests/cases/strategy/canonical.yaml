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
  stop_loss_pct: 0.06
notes: {owner: rates, reviewed: no}
