metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
    - {type: RSI, period: 9}
    - {type: ATR, period: 21}
    - {type: OBV}
entry_conditions:
  threshold_rules:
    - condition: rsi < 35 and close > ema_40
