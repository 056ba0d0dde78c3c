metadata:
  name: Harbour Trend
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - {name: ema_40, type: EMA, period: 40}
entry_conditions:
  threshold_rules:
    - {condition: close > ema_41, weight: 2}
  ranking_rules:
    - {field: ema_40, method: top_n, value: 5, ties: first}
  min_liquidity: {turnover: 3}
variant:
  stop_loss: 0.1
exit_conditions: {stop_loss_pct: 0.2, take_profit_pct: 15}
notes:
  calm_market: {take_profit: 0.4}
