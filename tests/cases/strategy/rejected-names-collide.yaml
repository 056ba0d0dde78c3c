metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
    - {name: EMA-40, type: EMA, period: 40}
    - {name: Close, type: SMA, period: 1}
    - {name: ema_40, type: SMA, period: 40}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
