metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  - {name: ema_40, type: EMA, period: 40}
  - {name: stretch, Expression: close / ema_40}
  - {name: traded, metric: dollar_volume}
  - {name: cheap, field: PB_ratio}
  - {name: obv, type: OBV}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
