metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
    - {name: a, type: macd_histogram}
    - {name: b, type: MACD Signal}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
