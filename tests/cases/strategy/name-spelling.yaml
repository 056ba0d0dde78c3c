metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: EMA Slow, type: EMA, period: 40}
    - {name: EMA, type: EMA, period: 5}
  custom_calculations:
    - {name: gap-size, expression: "EMA / EMA Slow + data.get('EMA')", description: EMA over EMA Slow}
entry_conditions:
  threshold_rules:
    - condition: gap-size > 1
  ranking_rules:
    - {field: EMA Slow, method: top_n, value: 5}
position_sizing: {method: factor_weighted, weighting_field: gap-size}
