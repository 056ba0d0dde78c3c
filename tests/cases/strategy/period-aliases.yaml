metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
    - {name: a, type: RSI, length: 9}
    - {name: b, type: SMA, window: 60}
    - {name: c, type: ROC, lookback: 12, period: 12}
    - {name: d, type: macd, short_period: 8, long_period: 21}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
