metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
  sentiment: high
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
  only_on: mondays
exit_conditions:
  threshold_rules: [close < ema_40]
