metadata:
  name: Harbour Trend
  strategy_type: momentum
rebalancing_frequency: M
stop_loss_pct: 0.06
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
threshold_rules:
  - condition: close > ema_40
risk_management:
  take_profit: 0.3
  max_drawdown_limit: 0.2
