metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  ema_40: {type: EMA, period: 40}
  ATR: {period: 21}
  momentum: {expression: close / ema_40}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
