metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  - ema_40: {type: EMA, period: 40}
  - CCI: {period: 18}
  - cheap: {field: PB_ratio}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
