metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
    - {name: bands, type: BB, params: {period: 18, std_dev: 2.5}}
    - {name: cross, type: MACD, parameters: {fast_period: 8, length: 21}}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
