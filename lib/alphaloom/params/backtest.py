"""The params of a backtest."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from alphaloom.params.kinds import BasisPoints, Count, DateWindow, NonNegative, Positive, Section, Share, Whole

_MOST = 1_000_000
# The settings that only some strategies read.
_READ_BY = {"top_k": ("top_k", "sleeves"), "drop": ("top_k",), "weighting": ("sleeves",)}


class BacktestParams(Section):
    strategy: Literal["top_k", "sleeves", "long_short"] = "top_k"
    top_k: Annotated[Count, Field(le=_MOST)] | None = None
    drop: Annotated[Whole, Field(ge=0, le=_MOST)] = 5
    rebalance: Annotated[Count, Field(le=_MOST)] | Literal["weekly", "monthly"] | None = None
    weighting: Literal["equal", "softmax"] = "equal"
    quantiles: Annotated[Whole, Field(ge=2, le=100)] = 5
    period: DateWindow | None = None
    capital: Annotated[Positive, Field(le=1e15)] = 1e8
    cost_bps: BasisPoints = 15
    min_fee: NonNegative | None = None
    stamp_duty: bool = True
    slippage_bps: BasisPoints = 0
    borrow_bps: Annotated[NonNegative, Field(le=10_000)] = 300
    max_volume_share: Annotated[Share, Field(gt=0)] | None = 0.1
    delist_after: Annotated[Count, Field(le=_MOST)] = 10
    trials: Annotated[Count, Field(le=10**9)] | None = None

    @model_validator(mode="after")
    def _each_setting_has_an_effect(self) -> Self:
        for name, strategies in _READ_BY.items():
            if self.strategy not in strategies and getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(
                    f"backtest.{name} has no effect on the strategy {self.strategy}, only on {' and '.join(strategies)}"
                )
        return self

    @property
    def stocks(self) -> int:
        return self.top_k or (5 if self.strategy == "sleeves" else 50)

    @property
    def interval(self) -> int | str:
        return self.rebalance or (5 if self.strategy == "sleeves" else "monthly")
