metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    ema_40: {type: EMA, period: 40}
    MFI: {period: 9}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
