metadata: {name: Harbour Trend, strategy_type: momentum, rebalancing_frequency: M}
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
entry_conditions:
  ranking_rules:
    - {field: ema_40, method: top_percent, value: 0.2}
    - {field: ema_40, method: percentile_range, percentile_min: 0.7, percentile_max: 1}
    - {field: ema_40, method: percentile_range, percentile_min: 0, percentile_max: 1}
exit_conditions:
  stop_loss_pct: 1%
  take_profit_pct: 2
  holding_period_days: 3 # months
  trailing_stop:
    trail_percent: 0.02 # 2x ATR
  notes: {stop_loss: 0.1}
position_sizing: {method: equal_weight, max_position_pct: $50}
backtest_config: {start_date: '2024-01-01', end_date: '2020-01-01', initial_capital: '$50,000'}
