metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, span: 40, comment: the trend}
  custom_calculations:
    - {name: stretched, expression: gap > 0.1}
    - {name: gap, expression: Close / ema_40 - 1}
entry_conditions:
  threshold_rules:
    - condition: not stretched and 5 < close < 80
  ranking_rules:
    - {field: GAP, method: top_n, value: 5}
