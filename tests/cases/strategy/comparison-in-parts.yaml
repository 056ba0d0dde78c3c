metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
entry_conditions:
  threshold_rules:
    - {indicator: ema_40, operator: '>', value: 12.5, description: not a penny stock}
    - {left: close, operator: less_than, right: {value: 900}}
