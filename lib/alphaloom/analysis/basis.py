"""What an analysis's figures rest on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Basis:
    """The data, dates and settings of an analysis.

    `first` is the date of the first score, and `last` that of the last bar that was read. `stocks` is the mean
    number a day. `against` names what the factors were compared with, which came to `references` columns.
    """

    data: str
    first: str
    last: str
    stocks: int
    sectors: bool
    horizon: int
    lag: int
    quantiles: int
    trading_cost_bps: float
    borrow_bps: float
    days_per_year: float
    tried: int
    against: list[str]
    references: int

    def __str__(self) -> str:
        stocks = "synthetic stocks" if self.data == "synthetic" else "stocks"
        return (
            f"{self.first} to {self.last}, about {self.stocks:,} {stocks} a day, "
            f"{self.horizon}-day returns from close t+{self.lag}."
        )

    @property
    def removed(self) -> str:
        """What the neutral figures are net of."""
        return "sectors and styles" if self.sectors else "styles"
