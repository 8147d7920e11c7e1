"""An index's members through time, and its own closes."""

from datetime import date
from functools import partial
from pathlib import Path

import pandas as pd

from alphaloom.console import progress
from alphaloom.download.baostock import INDICES, Baostock
from alphaloom.download.stored import update
from alphaloom.errors import InputError
from alphaloom.sources.members import spans_of_snapshots
from alphaloom.storage.files import read_json, write_csv, write_json
from alphaloom.storage.results import FileResult


class IndexFiles:
    """The files that a folder has for its index. Making one refuses a folder where those names are someone else's."""

    def __init__(self, folder: Path, index: str, is_update: bool) -> None:
        self._index = index
        self._snapshots = folder / "snapshots.json"
        self._members = folder / "members.csv"
        self._benchmark = folder / "benchmark.csv"
        paths = (self._snapshots, self._members, self._benchmark)
        # Their headers are anyone's, so only an earlier download of the index vouches for them.
        self._kind = FileResult("download", lambda path: is_update and path.resolve() in map(Path.resolve, paths))
        for path in paths:
            self._kind.claim(path)

    def update(self, service: Baostock, first: date, last: date) -> list[str]:
        """Bring the files up to date, and return every stock that has been a member."""
        seen = self._updated_snapshots(service, first, last)
        rows = [(date.fromisoformat(day), symbol) for day, listed in seen.items() for symbol in listed.split()]
        if not rows:
            raise InputError(f"baostock has no members of {self._index} from {first} to {last}")
        spans = spans_of_snapshots(pd.DataFrame(rows, columns=["date", "symbol"]).astype({"date": "datetime64[s]"}))
        with self._kind.writing(self._members) as draft:
            write_csv(draft, spans)
        closes = partial(service.bars, INDICES[self._index][1], fields="date,close")
        update(self._benchmark, self._kind, closes, first, last, afresh=True)
        return list(spans["symbol"].cat.categories)

    def _updated_snapshots(self, service: Baostock, first: date, last: date) -> dict[str, str]:
        """The members on the 1st and 16th of each month, by ISO date."""
        seen = {}
        if self._snapshots.exists():
            stored = read_json(self._snapshots, "an index's members by date")
            # Asked about a day that is still to come, the service gives the members of the present.
            written = str(date.fromtimestamp(self._snapshots.stat().st_mtime))
            seen = {day: listed for day, listed in stored.items() if listed and day <= written}
            if seen != stored:
                write_json(self._snapshots, seen)
        days = sorted({first, *pd.date_range(first, last, freq="SMS-16").date} - set(map(date.fromisoformat, seen)))
        with progress(f"members of {self._index}", len(days)) as show:
            for done, day in enumerate(days, 1):
                seen[str(day)] = " ".join(service.members(self._index, day))
                write_json(self._snapshots, seen)
                show(done, str(day))
        return seen
