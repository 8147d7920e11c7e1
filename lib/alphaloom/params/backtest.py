"""The params of a backtest."""

from typing import Annotated, Literal

from pydantic import Field

from alphaloom.params.kinds import BasisPoints, Count, DateWindow, NonNegative, Positive, Section, Share, Whole


class BacktestParams(Section):
    strategy: Literal["top_k", "sleeves", "long_short"] = "top_k"
    top_k: Count | None = None
    drop: Annotated[Whole, Field(ge=0)] = 5
    rebalance: Count | Literal["weekly", "monthly"] | None = None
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
    delist_after: Count = 10
    trials: Annotated[Count, Field(le=10**9)] | None = None

    @property
    def stocks(self) -> int:
        return self.top_k or (5 if self.strategy == "sleeves" else 50)

    @property
    def interval(self) -> int | str:
        return self.rebalance or (5 if self.strategy == "sleeves" else "monthly")
