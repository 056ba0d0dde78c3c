metadata:
  name: Trend With Quality
  strategy_type: momentum
  rebalancing_frequency: M
entry_conditions:
  threshold_rules:
    - condition: close > ema_30 and adx_10 > 22
exit_conditions:
  stop_loss_pct: 0.07
indicators:
  technical_indicators:
    - name: ema_30
      type: EMA
      period: 30
    - name: adx_10
      type: ADX
      period: 10
