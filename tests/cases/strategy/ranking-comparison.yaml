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
  ranking_rules:
    - rule: ema_40 >= 3
    - {condition: volume > 0, description: traded}
    - close != open
