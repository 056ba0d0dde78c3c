metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: weekly
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
