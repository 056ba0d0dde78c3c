metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  fundamental_factors:
    - {name: Return, field: ROE}
  custom_calculations:
    - {name: high, expression: close * 1.1}
    - {name: mean, expression: close / 2}
entry_conditions:
  threshold_rules:
    - condition: close > 3
