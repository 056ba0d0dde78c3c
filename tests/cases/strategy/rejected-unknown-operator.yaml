metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
entry_conditions:
  - {left: close, operator: crosses_above, right: ema_40}
  - {left: close, operator: '>', right: ema_40, for_days: 3}
