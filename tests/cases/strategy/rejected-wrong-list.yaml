metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: traded, type: Volume}
  fundamental_factors:
    - {name: flow, field: cci}
entry_conditions:
  threshold_rules:
    - condition: flow > traded
