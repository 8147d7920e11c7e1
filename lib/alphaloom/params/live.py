"""The params of the daily job."""

from typing import Annotated, Literal

from pydantic import Field

from alphaloom.params.kinds import Count, Positive, Section, Share


class LiveParams(Section):
    """The model that trades, its orders, and its monitor. `params.yaml` says what each one means."""

    model: str | None = None
    refit: Literal["daily", "weekly", "monthly", "quarterly"] = "monthly"
    max_age: Count = 100
    calendar: str = "auto"
    limit_band: Annotated[Share, Field(le=0.5)] = 0.05
    study: str | None = None
    max_gap: Annotated[Positive, Field(le=1)] = 0.01
