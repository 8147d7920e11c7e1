"""The settings of the search `evolve`."""

from typing import Annotated

from pydantic import Field

from alphaloom.params.kinds import Count, NonNegative, Positive, Section, Whole


class EvolutionParams(Section):
    """The budget of an evolution, and what it pays for."""

    candidates: Annotated[Count, Field(le=10_000_000)] = 10_000
    size: Annotated[Count, Field(le=2000)] = 200
    ridge: Positive = 0.2
    turnover: NonNegative = 0.2
    stocks: Annotated[Whole, Field(ge=50, le=20_000)] = 2000
    max_lookback: Annotated[Whole, Field(ge=10, le=1000)] = 240
