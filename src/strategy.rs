//! The strategy document as Rust types. A test holds them to the bundled schema.
//!
//! Every struct keeps the keys that the schema does not name in `extra`, so a round trip loses nothing.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

macro_rules! record {
    (
        $doc:literal $name:ident
        { $($needed:ident: $needed_type:ty,)* }
        { $($(#[$with:meta])? $optional:ident: $optional_type:ty,)* }
    ) => {
        #[doc = $doc]
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[non_exhaustive]
        pub struct $name {
            $(
                #[doc = "A required field."]
                pub $needed: $needed_type,
            )*
            $(
                #[doc = "An optional field."]
                #[serde(default, skip_serializing_if = "Option::is_none")]
                $(#[$with])?
                pub $optional: Option<$optional_type>,
            )*
            /// The keys that the schema does not name.
            #[serde(flatten)]
            pub extra: Map<String, Value>,
        }
    };
}

macro_rules! options {
    ($doc:literal $name:ident { $($variant:ident = $spelling:literal,)* }) => {
        #[doc = $doc]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        #[non_exhaustive]
        pub enum $name {
            $(
                #[doc = concat!("`", $spelling, "`")]
                #[serde(rename = $spelling)]
                $variant,
            )*
        }
    };
}

/// JSON Schema counts `14.0` as an integer, and serde does not.
fn whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u32>, D::Error> {
    let number = f64::deserialize(deserializer)?;
    let whole = Some(number as u32).filter(|whole| f64::from(*whole) == number);
    whole.map(Some).ok_or_else(|| serde::de::Error::custom(format_args!("{number} is not a whole number")))
}

record! { "A whole strategy." Strategy {
    metadata: Metadata,
    indicators: Indicators,
    entry_conditions: EntryConditions,
} {
    exit_conditions: ExitConditions,
    position_sizing: PositionSizing,
    risk_management: RiskManagement,
    backtest_config: BacktestConfig,
}}

record! { "What a strategy is, and how often it trades." Metadata {
    name: String,
    strategy_type: StrategyType,
    rebalancing_frequency: Frequency,
} {
    description: String,
    version: String,
    author: String,
    tags: Vec<String>,
    risk_level: RiskLevel,
}}

record! { "What a strategy computes." Indicators {} {
    technical_indicators: Vec<TechnicalIndicator>,
    fundamental_factors: Vec<FundamentalFactor>,
    custom_calculations: Vec<CustomCalculation>,
    volume_filters: Vec<VolumeFilter>,
}}

record! { "An indicator computed from prices." TechnicalIndicator {
    name: String,
    r#type: IndicatorType,
} {
    #[serde(deserialize_with = "whole")] period: u32,
    source: String,
    component: String,
    #[serde(deserialize_with = "whole")] fast_period: u32,
    #[serde(deserialize_with = "whole")] slow_period: u32,
    #[serde(deserialize_with = "whole")] signal_period: u32,
    std_dev: f64,
    parameters: Parameters,
}}

record! { "An indicator's settings, where they are nested." Parameters {} {
    #[serde(deserialize_with = "whole")] fast_period: u32,
    #[serde(deserialize_with = "whole")] slow_period: u32,
    #[serde(deserialize_with = "whole")] signal_period: u32,
    std_dev: f64,
}}

record! { "A figure from a company's accounts." FundamentalFactor {
    name: String,
    field: FundamentalField,
} {
    source: String,
    transformation: Transformation,
}}

record! { "A formula over other indicators." CustomCalculation {
    name: String,
    expression: String,
} {
    description: String,
}}

record! { "A measure of liquidity." VolumeFilter {
    name: String,
    metric: VolumeMetric,
} {
    #[serde(deserialize_with = "whole")] period: u32,
    threshold: f64,
}}

record! { "When to buy." EntryConditions {} {
    threshold_rules: Vec<ConditionRule>,
    ranking_rules: Vec<RankingRule>,
    logical_operator: Operator,
    min_liquidity: MinLiquidity,
}}

record! { "A condition as text." ConditionRule {
    condition: String,
} {
    description: String,
}}

record! { "A choice by rank." RankingRule {
    field: String,
    method: RankingMethod,
} {
    value: f64,
    ascending: bool,
    percentile_min: f64,
    percentile_max: f64,
}}

record! { "The least liquidity to trade at." MinLiquidity {} {
    average_volume_20d: f64,
    dollar_volume: f64,
}}

record! { "When to sell." ExitConditions {} {
    stop_loss_pct: f64,
    take_profit_pct: f64,
    trailing_stop: TrailingStop,
    #[serde(deserialize_with = "whole")] holding_period_days: u32,
    conditional_exits: Vec<ConditionRule>,
    exit_operator: Operator,
}}

record! { "A stop that follows the price." TrailingStop {
    trail_percent: f64,
} {
    activation_profit: f64,
}}

record! { "How much to buy." PositionSizing {
    method: SizingMethod,
} {
    #[serde(deserialize_with = "whole")] max_positions: u32,
    max_position_pct: f64,
    min_position_pct: f64,
    weighting_field: String,
    custom_formula: String,
}}

record! { "Limits on the whole portfolio." RiskManagement {} {
    max_portfolio_volatility: f64,
    max_sector_exposure: f64,
    max_correlation: f64,
    rebalance_threshold: f64,
    max_drawdown_limit: f64,
    cash_reserve_pct: f64,
}}

record! { "The setting of a backtest." BacktestConfig {} {
    start_date: String,
    end_date: String,
    initial_capital: f64,
    transaction_cost: f64,
    slippage: f64,
}}

options! { "The family of a strategy." StrategyType {
    Momentum = "momentum", MeanReversion = "mean_reversion", FactorCombination = "factor_combination",
}}

options! { "How often to rebalance." Frequency {
    Monthly = "M", Quarterly = "Q", WeeklyMon = "W-MON", WeeklyTue = "W-TUE", WeeklyWed = "W-WED",
    WeeklyThu = "W-THU", WeeklyFri = "W-FRI",
}}

options! { "How risky a strategy says it is." RiskLevel {
    Low = "low", Medium = "medium", High = "high", VeryHigh = "very_high",
}}

options! { "A kind of technical indicator." IndicatorType {
    Rsi = "RSI", Macd = "MACD", Bb = "BB", Sma = "SMA", Ema = "EMA", Atr = "ATR", Adx = "ADX",
    Stochastic = "Stochastic", Cci = "CCI", WilliamsR = "Williams_R", Mfi = "MFI", Obv = "OBV",
    Vwap = "VWAP", Momentum = "Momentum", Roc = "ROC", Tsi = "TSI",
}}

options! { "A figure that a factor can read." FundamentalField {
    Roe = "ROE", Roa = "ROA", PbRatio = "PB_ratio", PeRatio = "PE_ratio", PsRatio = "PS_ratio",
    RevenueGrowth = "revenue_growth", EarningsGrowth = "earnings_growth", Margin = "margin",
    OperatingMargin = "operating_margin", NetMargin = "net_margin", DebtRatio = "debt_ratio",
    DebtToEquity = "debt_to_equity", CurrentRatio = "current_ratio", QuickRatio = "quick_ratio",
    CashFlowToDebt = "cash_flow_to_debt", DividendYield = "dividend_yield", PayoutRatio = "payout_ratio",
    AssetTurnover = "asset_turnover", InventoryTurnover = "inventory_turnover",
    ReceivablesTurnover = "receivables_turnover",
}}

options! { "What is done to a factor." Transformation {
    None = "none", Log = "log", Sqrt = "sqrt", Rank = "rank", Zscore = "zscore", Winsorize = "winsorize",
}}

options! { "What a volume filter measures." VolumeMetric {
    AverageVolume = "average_volume", DollarVolume = "dollar_volume", TurnoverRatio = "turnover_ratio",
    BidAskSpread = "bid_ask_spread",
}}

options! { "Which ranks to take." RankingMethod {
    TopPercent = "top_percent", BottomPercent = "bottom_percent", TopN = "top_n", BottomN = "bottom_n",
    PercentileRange = "percentile_range",
}}

options! { "How conditions combine." Operator {
    And = "AND", Or = "OR",
}}

options! { "How positions are weighted." SizingMethod {
    EqualWeight = "equal_weight", FactorWeighted = "factor_weighted", RiskParity = "risk_parity",
    VolatilityWeighted = "volatility_weighted", CustomFormula = "custom_formula",
}}
