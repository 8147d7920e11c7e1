"""The params of a backtest."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from alphaloom.params.kinds import BasisPoints, Count, DateWindow, NonNegative, Positive, Section, Share, Whole

_MOST = 1_000_000
_Bounded = Annotated[Count, Field(le=_MOST)]
_Capital = Annotated[Positive, Field(le=1e15)]
_MANDATE = (
    "tracking_error",
    "sector_band",
    "style_band",
    "max_active_weight",
    "max_turnover",
    "min_in_index",
    "market_neutral",
    "cost_aversion",
    "ic",
    "half_life",
)
# The settings that only some strategies read.
READ_BY = {"top_k": ("top_k", "sleeves"), "drop": ("top_k",), "weighting": ("sleeves",)} | dict.fromkeys(
    _MANDATE, ("optimized",)
)
_USUAL_INTERVALS: dict[str, int | str] = {"optimized": "weekly", "sleeves": 5, "weights": 1}


class BacktestParams(Section):
    """A strategy and its mandate, the account, and the costs of trading. `params.yaml` says what each one means."""

    strategy: Literal["optimized", "top_k", "sleeves", "long_short", "weights"] | None = None
    rebalance: _Bounded | Literal["weekly", "monthly"] | None = None
    period: DateWindow | None = None

    tracking_error: Annotated[Share, Field(ge=0.001)] = 0.03
    sector_band: Share | None = 0.02
    style_band: Annotated[NonNegative, Field(le=10)] | None = 0.2
    max_active_weight: Annotated[Share, Field(gt=0)] | None = None
    max_turnover: Annotated[Positive, Field(le=2)] | None = None
    min_in_index: Share = 0.8
    market_neutral: bool = False
    cost_aversion: Annotated[NonNegative, Field(le=100)] = 3
    ic: Annotated[Share, Field(ge=0.001)] | None = None
    half_life: Annotated[Positive, Field(ge=0.1, le=1000)] | None = None

    top_k: _Bounded | None = None
    drop: Annotated[Whole, Field(ge=0, le=_MOST)] = 5
    weighting: Literal["equal", "softmax"] = "equal"
    quantiles: Annotated[Whole, Field(ge=2, le=100)] = 5

    capital: _Capital = 1e8
    capacity: Annotated[tuple[_Capital, ...], Field(max_length=20)] | None = None
    fill: Literal["close", "open", "vwap"] = "close"
    cost_bps: BasisPoints = 15
    min_fee: NonNegative | None = None
    stamp_duty: bool = True
    slippage_bps: BasisPoints = 0
    impact: Annotated[NonNegative, Field(le=10)] = 1
    borrow_bps: Annotated[NonNegative, Field(le=10_000)] = 300
    max_volume_share: Annotated[Share, Field(gt=0)] | None = 0.1
    delist_after: _Bounded = 10
    trials: Annotated[Count, Field(le=10**9)] | None = None

    @model_validator(mode="after")
    def _each_setting_has_an_effect(self) -> Self:
        for name, strategies in READ_BY.items():
            if self.strategy_name not in strategies and self._is_changed(name):
                raise ValueError(
                    f"backtest.{name} has no effect on the strategy {self.strategy_name}, "
                    f"only on {' and '.join(strategies)}"
                )
        if self.market_neutral and self._is_changed("min_in_index"):
            raise ValueError("backtest.min_in_index has no effect on a market-neutral account")
        return self

    @property
    def strategy_name(self) -> str:
        return self.strategy or ("top_k" if self.top_k or self._is_changed("drop") else "optimized")

    @property
    def stocks(self) -> int:
        return self.top_k or (5 if self.strategy == "sleeves" else 50)

    @property
    def interval(self) -> int | str:
        return self.rebalance or _USUAL_INTERVALS.get(self.strategy_name, "monthly")

    def stock_band(self, members: int) -> float:
        """`max_active_weight`, or else 0.5% or two equal weights, widened for a tracking error above 3%."""
        widening = max(1.0, self.tracking_error / 0.03) ** 2
        return self.max_active_weight or min(1.0, max(0.005, 2 / max(members, 1)) * widening)

    def _is_changed(self, name: str) -> bool:
        return bool(getattr(self, name) != type(self).model_fields[name].default)
