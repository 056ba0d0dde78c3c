metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  - {name: fast, type: EMA, period: 8}
  - {name: lead, expression: fast - lag}
  - {name: lag, expression: lead.shift(1)}
entry_conditions:
  - fast is rising
  - close > EMA(34)
  - close / fast
