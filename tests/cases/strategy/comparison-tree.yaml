metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
entry_conditions:
  - condition:
      operator: OR
      operands:
        - {left: {type: indicator, alias: ema_40}, operator: '<', right: close}
        - operator: AND
          operands: [volume > 10, {left: high, operator: '>=', right: {value: 7}}]
