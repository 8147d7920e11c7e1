"""The settings of the search `evolve`."""

from typing import Annotated

from pydantic import Field

from alphaloom.params.kinds import Count, NonNegative, Positive, Section, Whole
from alphaloom.params.methods import NeutralLabels


class BreedingParams(Section):
    """The budget of an evolution, and what it pays for."""

    candidates: Annotated[Count, Field(le=10_000_000)] = 6000
    ridge: Annotated[Positive, Field(ge=0.001, le=1000)] = 0.05
    turnover: Annotated[NonNegative, Field(le=1000)] = 0.2
    stocks: Annotated[Whole, Field(ge=50, le=20_000)] = 2000
    max_lookback: Annotated[Whole, Field(ge=10, le=1000)] = 240


class EvolutionParams(BreedingParams):
    """The settings of an evolution that adds up to `size` formulas to some founders."""

    size: Annotated[Count, Field(le=2000)] = 200


class EvolveParams(NeutralLabels, BreedingParams):
    """The section `evolve`."""

    pool_size: Annotated[Count, Field(le=200)] = 20
