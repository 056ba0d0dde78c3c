metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
entry_rules: [close > ema_40]
exit_rules: [close < ema_40]
risk_management:
  trailing_stop_pct: 0.12
