metadata:
  name: Harbour Trend
  strategy_type: Mean Reversion
  rebalancing_frequency: Quarterly
  tags: [Large Cap, v1.2]
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
  logical_operator: and
