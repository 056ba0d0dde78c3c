metadata:
  name: Trend With Quality
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - name: ema_30
      type: EMA
      period: 30
    - name: adx_10
      type: ADX
      period: 10
entry_conditions:
  threshold_rules:
    - condition: close > ema_30
    - condition: adx_10 > 22
exit_conditions:
  stop_loss_pct: 0.07
