metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: daily
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
    - {name: a, type: Ichimoku}
    - {name: b, type: WMA}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
