metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
  ranking_rules:
    - {field: ema_50, method: top_n, value: 5}
position_sizing: {method: factor_weighted, weighting_field: size}
