"""What each part of the monitor hands back."""

from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

# From the mildest up. `waiting` has too little to judge, and only an `alarm` changes the exit code.
Status = Literal["waiting", "ok", "warning", "alarm"]


@dataclass(frozen=True, eq=False)
class Check:
    """A verdict with its reason, the `figures` behind it, and a table of them by `date`."""

    status: Status
    message: str
    figures: dict[str, Any] = field(default_factory=dict)
    daily: pd.DataFrame = field(default_factory=pd.DataFrame)
