"""The record of what a project has backtested, from which a deflated ratio gets its count of trials.

Each backtest that tries something new leaves a small file, which no stage owns or removes. The names never collide, so
experiments may run at once, and git merges the records of a team.
"""

import logging
import os
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from alphaloom.params import BacktestParams
from alphaloom.storage.files import read_json, reading, write_json
from alphaloom.storage.hashing import content_hash

RECORDS = Path("metrics/experiments")
SETTINGS = "settings.json"  # in the folder of the pipeline's backtests

logger = logging.getLogger(__name__)

Window = tuple[date, date]
_NO_EFFECT_ON_THE_ACCOUNT = {"trials", "capacity", "period"}


@dataclass(frozen=True, eq=False)
class Experiment:
    """Some models or signals, traded in one way over one window.

    `fits` has a hash of each candidate, and the number of fits that it was the best of. `data` is the bars' origin.
    """

    fits: Mapping[str, int]
    settings: BacktestParams
    market: str
    data: str
    test: Window

    @property
    def window(self) -> Window:
        return self.settings.period or self.test

    @cached_property
    def trading(self) -> BacktestParams:
        """The settings, whose `trials` are this experiment's and the earlier ones', unless the user gave a count."""
        trials = sum((self._earlier | self._own).values())
        return self.settings.model_copy(update={"trials": self.settings.trials or trials})

    def record(self) -> None:
        """Add whatever it tried for the first time to the project's records."""
        new = {key: count for key, count in self._own.items() if key not in self._earlier}
        if not new:
            return
        content = {"data": self.data, "window": [str(day) for day in self.window], "trials": new}
        try:
            write_json(_folder() / f"{uuid.uuid4().hex[:12]}.json", content)
        except OSError as error:
            logger.warning(f"Later backtests won't count this one among their trials: {error.strerror}.")

    def describe(self, folder: Path) -> None:
        """Write how the backtests in a folder were made, for the report."""
        earlier = sum(count for key, count in self._earlier.items() if key not in self._own)
        content: dict[str, Any] = {"backtest": self.settings.model_dump(mode="json"), "earlier_trials": earlier}
        write_json(folder / SETTINGS, content)

    @cached_property
    def _own(self) -> dict[str, int]:
        unread = set() if self.settings.strategy_name == "long_short" else {"quantiles"}
        account = self.settings.model_dump(mode="json", exclude=_NO_EFFECT_ON_THE_ACCOUNT | unread)
        return {content_hash(candidate, account, self.market): count for candidate, count in self.fits.items()}

    @cached_property
    def _earlier(self) -> dict[str, int]:
        trials: dict[str, int] = {}
        what = "the record of an experiment"
        for path in sorted(_folder().glob("*.json")):
            with reading(path, what):
                record = read_json(path, what)
                first, last = map(date.fromisoformat, record["window"])
                if record["data"] == self.data and _mostly_shared((first, last), self.window):
                    trials |= {key: max(1, int(count)) for key, count in record["trials"].items()}
        return trials


def _mostly_shared(one: Window, other: Window) -> bool:
    """Whether half of the shorter window lies in the longer, so that a few new days don't start the count again."""
    shared = min(one[1], other[1]) - max(one[0], other[0])
    return 2 * shared >= min(one[1] - one[0], other[1] - other[0])


def _folder() -> Path:
    """In the main workspace, since `dvc exp run --temp` and `--queue` work in a copy that is thrown away."""
    return Path(os.environ.get("DVC_ROOT", "."), RECORDS)
