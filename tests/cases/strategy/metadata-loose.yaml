name: Harbour Trend
type: momentum
Rebalancing Frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
