"""The strategy document as Pydantic models. They need the extra `rulemend[pydantic]`.

A test holds them to the bundled schema. What the schema cannot say, such as whether a condition runs, is for
the pack to check: `Strategy.model_validate(rulemend.normalize_yaml(reply))`.
"""

from __future__ import annotations

from datetime import date
from typing import Annotated, Any, Literal, get_args

try:
    from pydantic import (
        AfterValidator,
        BaseModel,
        BeforeValidator,
        ConfigDict,
        Field,
        GetJsonSchemaHandler,
        SerializerFunctionWrapHandler,
        WithJsonSchema,
        model_serializer,
        model_validator,
    )
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "rulemend.strategy needs Pydantic; install rulemend[pydantic]", name=error.name
    ) from error

__all__ = [
    "BacktestConfig",
    "ConditionRule",
    "CustomCalculation",
    "EntryConditions",
    "ExitConditions",
    "FundamentalFactor",
    "Indicators",
    "Metadata",
    "MinLiquidity",
    "Parameters",
    "PositionSizing",
    "RankingRule",
    "RiskManagement",
    "Strategy",
    "TechnicalIndicator",
    "TrailingStop",
    "VolumeFilter",
]


def _existing_day(text: str) -> str:
    date.fromisoformat(text)
    return text


def _distinct(tags: list[str]) -> list[str]:
    if len(set(tags)) < len(tags):
        raise ValueError("a tag is given twice")
    return tags


_Identifier = Annotated[str, Field(pattern=r"^[a-z_][a-z0-9_]*$")]
_Source = Annotated[str, Field(pattern=r"""^data\.get\(('[^']+'|"[^"]+")\)$""")]
_Formula = Annotated[str, Field(min_length=3, max_length=500)]
_Period = Annotated[int, Field(ge=1, le=250)]
# A count stays an int.
_Number = Annotated[int | float, WithJsonSchema({"type": "number"})]
_Day = Annotated[
    str,
    Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$", json_schema_extra={"format": "date"}),
    AfterValidator(_existing_day),
]
_Tags = Annotated[
    list[Annotated[str, Field(pattern=r"^[a-z0-9._-]+$")]],
    Field(max_length=10, json_schema_extra={"uniqueItems": True}),
    AfterValidator(_distinct),
]


_IndicatorType = Literal[
    "RSI",
    "MACD",
    "BB",
    "SMA",
    "EMA",
    "ATR",
    "ADX",
    "Stochastic",
    "CCI",
    "Williams_R",
    "MFI",
    "OBV",
    "VWAP",
    "Momentum",
    "ROC",
    "TSI",
]
_TYPES_BY_LOWER_CASE = {name.lower(): name for name in get_args(_IndicatorType)}


def _as_listed(written: object) -> object:
    return _TYPES_BY_LOWER_CASE.get(written.lower(), written) if isinstance(written, str) else written


class _Section(BaseModel):
    model_config = ConfigDict(extra="allow")

    @model_serializer(mode="wrap")
    def _leave_out_absent_fields(self, dump: SerializerFunctionWrapHandler) -> Any:
        """The schema has no null, so a dump with one would not meet it."""
        fields = type(self).model_fields
        return {key: value for key, value in dump(self).items() if value is not None or key not in fields}

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        """With the serializer in sight, Pydantic would say nothing of what a dump holds."""
        if schema["type"] == "function-after":
            schema = schema["schema"]
        return handler({key: part for key, part in schema.items() if key != "serialization"})


class Metadata(_Section):
    """What a strategy is, and how often it trades."""

    name: str = Field(min_length=5, max_length=100, pattern=r"^[A-Za-z0-9 _-]+$")
    strategy_type: Literal["momentum", "mean_reversion", "factor_combination"]
    rebalancing_frequency: Literal["M", "Q", "W-MON", "W-TUE", "W-WED", "W-THU", "W-FRI"]
    description: str | None = Field(default=None, min_length=10, max_length=500)
    version: str | None = Field(default=None, pattern=r"^[0-9]+\.[0-9]+\.[0-9]+$")
    author: str | None = None
    tags: _Tags | None = None
    risk_level: Literal["low", "medium", "high", "very_high"] | None = None


class Parameters(_Section):
    """An indicator's settings, which may stand on it or under `parameters`."""

    fast_period: int | None = Field(default=None, ge=1, le=100)
    slow_period: _Period | None = None
    signal_period: int | None = Field(default=None, ge=1, le=100)
    std_dev: float | None = Field(default=None, ge=0.1, le=5)


class TechnicalIndicator(Parameters):
    """An indicator computed from prices."""

    name: _Identifier
    type: Annotated[_IndicatorType, BeforeValidator(_as_listed)]
    period: _Period | None = None
    source: _Source | None = None
    component: str | None = None
    parameters: Parameters | None = None


class FundamentalFactor(_Section):
    """A figure from a company's accounts."""

    name: _Identifier
    field: Literal[
        "ROE",
        "ROA",
        "PB_ratio",
        "PE_ratio",
        "PS_ratio",
        "revenue_growth",
        "earnings_growth",
        "margin",
        "operating_margin",
        "net_margin",
        "debt_ratio",
        "debt_to_equity",
        "current_ratio",
        "quick_ratio",
        "cash_flow_to_debt",
        "dividend_yield",
        "payout_ratio",
        "asset_turnover",
        "inventory_turnover",
        "receivables_turnover",
    ]
    source: _Source | None = None
    transformation: Literal["none", "log", "sqrt", "rank", "zscore", "winsorize"] | None = None


class CustomCalculation(_Section):
    """A formula over other indicators."""

    name: _Identifier
    expression: _Formula
    description: str | None = None


class VolumeFilter(_Section):
    """A measure of liquidity."""

    name: _Identifier
    metric: Literal["average_volume", "dollar_volume", "turnover_ratio", "bid_ask_spread"]
    period: _Period | None = None
    threshold: float | None = None


class Indicators(_Section):
    """What a strategy computes."""

    technical_indicators: list[TechnicalIndicator] | None = Field(default=None, max_length=20)
    fundamental_factors: list[FundamentalFactor] | None = Field(default=None, max_length=15)
    custom_calculations: list[CustomCalculation] | None = Field(default=None, max_length=10)
    volume_filters: list[VolumeFilter] | None = None

    @model_validator(mode="after")
    def _has_one(self) -> Indicators:
        if not (
            self.technical_indicators
            or self.fundamental_factors
            or self.custom_calculations
            or self.volume_filters
        ):
            raise ValueError("a strategy needs at least one indicator")
        return self


class ConditionRule(_Section):
    """A condition as text."""

    condition: str = Field(min_length=3, max_length=200)
    description: str | None = None


class RankingRule(_Section):
    """A choice by rank."""

    field: _Identifier
    method: Literal["top_percent", "bottom_percent", "top_n", "bottom_n", "percentile_range"]
    value: _Number | None = None
    ascending: bool | None = None
    percentile_min: float | None = Field(default=None, ge=0, le=100)
    percentile_max: float | None = Field(default=None, ge=0, le=100)


class MinLiquidity(_Section):
    """The least liquidity to trade at."""

    average_volume_20d: float | None = Field(default=None, ge=0)
    dollar_volume: float | None = Field(default=None, ge=0)


class EntryConditions(_Section):
    """When to buy."""

    threshold_rules: list[ConditionRule] | None = Field(default=None, max_length=15)
    ranking_rules: list[RankingRule] | None = Field(default=None, max_length=5)
    logical_operator: Literal["AND", "OR"] = "AND"
    min_liquidity: MinLiquidity | None = None

    @model_validator(mode="after")
    def _has_one(self) -> EntryConditions:
        if not (self.threshold_rules or self.ranking_rules):
            raise ValueError("a strategy needs at least one threshold or ranking rule")
        return self


class TrailingStop(_Section):
    """A stop that follows the price."""

    trail_percent: float = Field(ge=0.01, le=0.3)
    activation_profit: float | None = Field(default=None, ge=0, le=0.5)


class ExitConditions(_Section):
    """When to sell."""

    stop_loss_pct: float | None = Field(default=None, ge=0.01, le=0.5)
    take_profit_pct: float | None = Field(default=None, ge=0.05, le=2)
    trailing_stop: TrailingStop | None = None
    holding_period_days: int | None = Field(default=None, ge=1, le=365)
    conditional_exits: list[ConditionRule] | None = Field(default=None, max_length=10)
    exit_operator: Literal["OR", "AND"] = "OR"


class PositionSizing(_Section):
    """How much to buy."""

    method: Literal["equal_weight", "factor_weighted", "risk_parity", "volatility_weighted", "custom_formula"]
    max_positions: int | None = Field(default=None, ge=1, le=100)
    max_position_pct: float | None = Field(default=None, ge=0.01, le=1)
    min_position_pct: float | None = Field(default=None, ge=0.001, le=0.5)
    weighting_field: _Identifier | None = None
    custom_formula: _Formula | None = None


class RiskManagement(_Section):
    """Limits on the whole portfolio."""

    max_portfolio_volatility: float | None = Field(default=None, ge=0.01, le=1)
    max_sector_exposure: float | None = Field(default=None, ge=0.05, le=1)
    max_correlation: float | None = Field(default=None, ge=-1, le=1)
    rebalance_threshold: float | None = Field(default=None, ge=0.01, le=0.5)
    max_drawdown_limit: float | None = Field(default=None, ge=0.05, le=0.5)
    cash_reserve_pct: float | None = Field(default=None, ge=0, le=0.5)


class BacktestConfig(_Section):
    """The setting of a backtest."""

    start_date: _Day | None = None
    end_date: _Day | None = None
    initial_capital: float | None = Field(default=None, ge=1000)
    transaction_cost: float | None = Field(default=None, ge=0, le=0.1)
    slippage: float | None = Field(default=None, ge=0, le=0.05)


class Strategy(_Section):
    """A whole strategy."""

    metadata: Metadata
    indicators: Indicators
    entry_conditions: EntryConditions
    exit_conditions: ExitConditions | None = None
    position_sizing: PositionSizing | None = None
    risk_management: RiskManagement | None = None
    backtest_config: BacktestConfig | None = None
