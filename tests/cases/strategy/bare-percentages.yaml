metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
entry_conditions:
  threshold_rules:
    - condition: close > ema_40
exit_conditions:
  stop_loss_pct: 6
  take_profit_pct: 30
  trailing_stop: {trail_percent: 0.1, activation_profit: 2}
position_sizing: {method: equal_weight, max_position_pct: 1, min_position_pct: 1}
risk_management: {max_sector_exposure: '35', max_correlation: 1}
