metadata: {name: Harbour Trend, strategy_type: momentum, rebalancing_frequency: M}
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
  volume_filters:
    - {name: traded, metric: average_volume, period: 20}
    - {name: liquid, metric: average_volume, period: 20, threshold: 5000}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40 == True
    - condition: np.where(close > ema_40, 1, 0).shift(1) > 0
    - condition: traded & (close > ema_40)
    - condition: liquid & (np.where(traded > 9, close, ema_40) > 5)
