"""A folder of downloads that is brought up to date one file at a time, so that a stop loses nothing."""

import re
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from alphaloom.download.baostock import INDICES, Baostock
from alphaloom.download.service import Service, Unavailable
from alphaloom.download.yahoo import Yahoo
from alphaloom.market.symbols import symbol_key
from alphaloom.runtime.console import progress, say
from alphaloom.runtime.errors import InputError
from alphaloom.runtime.files import read_csv, read_json, write_csv, write_json

FORMAT_VERSION = 1
SERVICES: dict[str, Callable[[], Service]] = {"yahoo": Yahoo, "baostock": Baostock}
_SYMBOL = re.compile(r"[\w^][\w.^=&-]{0,30}", re.ASCII)
_OVERLAP_ROWS, _FAILURES_IN_A_ROW = 5, 3


def download(
    name: str, folder: Path, symbols: Sequence[str], index: str | None, first: date | None, last: date
) -> None:
    """What an earlier download into the folder asked for is brought up to date too."""
    if name not in SERVICES or (index and (name != "baostock" or index not in INDICES)):
        raise InputError(
            f"the services are {' and '.join(SERVICES)}, and baostock has the indices {', '.join(INDICES)}"
        )
    for symbol in symbols:
        if not _SYMBOL.fullmatch(symbol):
            raise InputError(f"{symbol!r} is not a symbol")
    record = folder / "download.json"
    earlier = read_json(record, "a record of a download", FORMAT_VERSION) if record.exists() else {}
    index, since = index or earlier.get("index"), date.fromisoformat(earlier.get("first", "9999-01-01"))
    if earlier.get("service", name) != name or earlier.get("index") not in (None, index):
        raise InputError(f"{folder} holds a download of another service or index; choose another folder")
    symbols = [*earlier.get("symbols", []), *symbols]
    first = min(first or (since if earlier else date(2010, 1, 1)), since)
    if not (symbols or index) or first > last:
        raise InputError("name at least one symbol or an --index, and a --start before the --end")

    def remember(first: date) -> None:
        asked = {"service": name, "index": index, "first": str(first), "symbols": sorted(set(symbols))}
        write_json(record, {"format_version": FORMAT_VERSION, **asked})

    service = SERVICES[name]()
    remember(since if earlier else first)
    try:
        members = _update_index(service, index, folder, first, last) if index and isinstance(service, Baostock) else []
        wanted = {symbol_key(symbol): symbol for symbol in (*members, *symbols)}
        _update_stocks(service, wanted, folder / "bars", first, last, afresh=bool(earlier) and first < since)
    finally:
        service.close()
    remember(first)


def _update_stocks(
    service: Service, symbols: dict[str, str], folder: Path, first: date, last: date, afresh: bool
) -> None:
    failed, in_a_row = {}, 0
    with progress("downloading", len(symbols)) as show:
        for done, (key, symbol) in enumerate(symbols.items(), 1):
            try:
                if not _update(folder / f"{key}.csv", partial(service.bars, symbol), first, last, afresh):
                    say(f"There are no bars for {symbol}.")
                in_a_row = 0
            except Unavailable as error:
                failed[symbol], in_a_row = str(error), in_a_row + 1
                if in_a_row == _FAILURES_IN_A_ROW:
                    break
            show(done, symbol)
    for symbol, reason in failed.items():
        raise InputError(
            f"{len(failed)} downloads failed ({symbol}: {reason}). The rest are kept: run it again to go on"
        )


def _update(path: Path, fetch: Callable[[date, date], pd.DataFrame], first: date, last: date, afresh: bool) -> bool:
    """Asks again for the last few stored days: if they have changed, the vendor has re-adjusted the whole history."""
    stored = _read(path) if path.exists() else pd.DataFrame()
    last = max(last, date.fromisoformat(stored["date"].iloc[-1])) if len(stored) else last
    kept = stored[:0] if afresh else stored[:-_OVERLAP_ROWS]
    fresh = fetch(date.fromisoformat(stored["date"].iloc[len(kept)]) if len(kept) else first, last)
    if len(kept) and len(fresh) and not _agree(stored[len(kept) : -1], fresh):  # the last may have been unfinished
        kept, fresh = stored[:0], fetch(first, last)
    if len(fresh):
        write_csv(path, pd.concat([kept, fresh.astype("string")]))
    return bool(len(fresh) or len(stored))


def _agree(stored: pd.DataFrame, fresh: pd.DataFrame) -> bool:
    prices = stored.columns.intersection(["close", "adj_close"])
    old, new = (table.set_index("date")[prices].apply(pd.to_numeric, errors="coerce") for table in (stored, fresh))
    return bool(np.allclose(old, new.reindex(old.index), rtol=1e-5, equal_nan=True))


def _update_index(service: Baostock, index: str, folder: Path, first: date, last: date) -> list[str]:
    """Members are asked for on the 1st and 16th of each month, and a change counts from when it was first seen."""
    path = folder / "snapshots.json"
    seen = read_json(path, "an index's members by date") if path.exists() else {}
    days = [day for day in (first, *pd.date_range(first, last, freq="SMS-16").date) if str(day) not in seen]
    with progress(f"members of {index}", len(days)) as show:
        for done, day in enumerate(days, 1):
            seen[str(day)] = " ".join(service.members(index, day))
            write_json(path, seen)
            show(done, str(day))

    spans: list[list[str]] = []
    current: dict[str, list[str]] = {}
    for text, members in sorted((text, set(listed.split())) for text, listed in seen.items() if listed):
        for symbol in current.keys() - members:
            current.pop(symbol)[2] = str(date.fromisoformat(text) - timedelta(1))
        for symbol in sorted(members - current.keys()):
            spans.append(current.setdefault(symbol, [symbol, text, ""]))
    write_csv(folder / "members.csv", pd.DataFrame(spans, columns=["symbol", "start", "end"]))
    _update(
        folder / "benchmark.csv",
        partial(service.bars, INDICES[index][1], fields="date,close"),
        first,
        last,
        afresh=True,
    )
    return [symbol for symbol, _, _ in spans]


def _read(path: Path) -> pd.DataFrame:
    return read_csv(path, "downloaded bars", dtype=str, keep_default_na=False)
