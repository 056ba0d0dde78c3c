metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
    - {name: a, type: RSI, length: 9, period: 21}
    - {name: b, type: RSI(9), period: 10}
    - {name: c, type: BB, std_dev: 2, parameters: {std_dev: 3}}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
