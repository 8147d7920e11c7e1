"""One rule for a table's rows."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from alphaloom.runtime.compiled import Flags, Floats, Integers


@dataclass
class Check:
    """On the rows in `among`, the measure lies within `low..high`, or is NaN unless it is `required`.

    The check fails as a whole past `allowed` faults. The measure is a function, so that few are in memory at once.
    """

    column: str
    problem: str
    measure: Callable[[], Floats]
    low: float
    high: float
    among: Flags | bool
    allowed: int
    remedy: str
    required: bool = False
    faults: Integers = field(init=False)

    def __post_init__(self) -> None:
        self.low, self.high = float(np.float32(self.low)), float(np.float32(self.high))  # the same at any precision
        values = self.measure()
        outside = (
            ~((values >= self.low) & (values <= self.high))
            if self.required
            else (values < self.low) | (values > self.high)
        )
        self.faults = np.flatnonzero(outside & self.among)

    def extremes(self, count: int) -> Floats:
        """The `count` lowest and highest values. They hold every fault, or else at least `count` of them.

        None is NaN, which a range check would pass even where every value is missing.
        """
        with np.errstate(all="ignore"):
            values = np.where(self.among, self.measure(), np.float32(self.low))
        values[np.isnan(values)] = -np.inf if self.required else self.low
        if len(values) > 2 * count:
            values.sort()
            values = np.append(values[:count], values[-count:])
        return values.astype(np.float64)
