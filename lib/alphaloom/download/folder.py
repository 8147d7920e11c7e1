"""A folder of downloads that is brought up to date one file at a time, so that a stop loses nothing."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import date
from functools import partial
from pathlib import Path

from alphaloom.console import progress
from alphaloom.download import baostock, yahoo
from alphaloom.download.baostock import INDICES, Baostock
from alphaloom.download.index import IndexFiles
from alphaloom.download.service import Service, Unavailable
from alphaloom.download.stored import stock_files, update
from alphaloom.errors import InputError
from alphaloom.market.symbols import a_share_code, symbol_key
from alphaloom.storage.files import read_json, write_json
from alphaloom.storage.results import FileResult

FORMAT_VERSION = 1
SERVICES: dict[str, Callable[[], Service]] = {"yahoo": yahoo.Yahoo, "baostock": Baostock}
_HEADERS = {"yahoo": yahoo.HEADER, "baostock": baostock.HEADER}
_RECORD = "download.json"
_SYMBOL = re.compile(r"[\w^][\w.^=&-]{0,30}", re.ASCII)
_USUAL_START = date(2010, 1, 1)
_FAILURES_IN_A_ROW = 3


def download(
    name: str, folder: Path, symbols: Sequence[str], index: str | None, first: date | None, last: date
) -> None:
    """Download the symbols, or an index's members, and bring up to date what the folder already has."""
    _require_known(name, symbols, index)
    record = folder / _RECORD
    earlier = read_json(record, "a record of a download", FORMAT_VERSION) if record.exists() else {}
    index = index or earlier.get("index")
    if earlier.get("service", name) != name or earlier.get("index") not in (None, index):
        raise InputError(f"{folder} holds a download of another service or index; choose another folder")
    known = [symbol for symbol in earlier.get("symbols", []) if _may_have(name, symbol)]
    symbols = [*symbols, *known]
    since = date.fromisoformat(earlier["first"]) if earlier else first or _USUAL_START
    first = min(first or since, since)
    last = min(last, date.today())  # nobody knows the members of days to come
    if not (symbols or index) or first > last:
        raise InputError("name at least one symbol or an --index, and a --start before the --end and today")

    def remember(first: date) -> None:
        asked = {"service": name, "index": index, "first": str(first), "symbols": sorted(set(symbols))}
        write_json(record, {"format_version": FORMAT_VERSION, **asked})

    # The record vouches for files, so a symbol enters it only once its place is known to be free.
    earlier_files = stock_files(_HEADERS[name], None if earlier.get("index") else known)
    _claimed(folder / "bars", symbols, earlier_files)
    index_files = IndexFiles(folder, index, is_update=bool(earlier.get("index"))) if index else None
    with closing(SERVICES[name]()) as service:
        remember(since)
        members = index_files.update(service, first, last) if index_files and isinstance(service, Baostock) else []
        paths = _claimed(folder / "bars", [*members, *symbols], earlier_files)
        _update_stocks(service, paths, stock_files(_HEADERS[name], None), first, last, afresh=first < since)
    remember(first)


def _require_known(name: str, symbols: Sequence[str], index: str | None) -> None:
    if name not in SERVICES or (index and (name != "baostock" or index not in INDICES)):
        raise InputError(
            f"the services are {' and '.join(SERVICES)}, and baostock has the indices {', '.join(INDICES)}"
        )
    for symbol in symbols:
        if not _SYMBOL.fullmatch(symbol):
            raise InputError(f"{symbol!r} is not a symbol")
        if not _may_have(name, symbol):
            raise InputError(f"baostock has only A-shares, such as 600000.SH, and {symbol} is not one")


def _may_have(service: str, symbol: str) -> bool:
    return service != "baostock" or a_share_code(symbol) is not None


def _claimed(folder: Path, symbols: Sequence[str], kind: FileResult) -> dict[Path, str]:
    """Each stock's file and symbol. It refuses if one of those files is someone else's."""
    existing = {symbol_key(path.stem): path for path in folder.glob("*.csv")}
    paths = {existing.get(symbol_key(symbol), folder / _file_name(symbol)): symbol for symbol in symbols}
    for path in paths:
        kind.claim(path)
    return paths


def _file_name(symbol: str) -> str:
    return f"{symbol_key(symbol) if a_share_code(symbol) else symbol.upper().replace('-', '.')}.csv"


def _update_stocks(
    service: Service, symbols: dict[Path, str], kind: FileResult, first: date, last: date, afresh: bool
) -> None:
    # Stocks that have bars go first, so that symbols that always fail can't end the run before them.
    paths = sorted(symbols, key=lambda path: not path.exists())
    failed: list[str] = []
    in_a_row = 0
    with progress("downloading", len(paths)) as show:
        for done, path in enumerate(paths, 1):
            try:
                update(path, kind, partial(service.bars, symbols[path]), first, last, afresh)
                in_a_row = 0
            except Unavailable as error:
                failed.append(f"{symbols[path]}: {error}")
                in_a_row += 1
                if in_a_row == _FAILURES_IN_A_ROW:
                    break
            show(done, symbols[path])
    if failed:
        raise InputError(
            f"{len(failed)} downloads failed ({failed[0]}). The rest are kept: run it again to go on. "
            f"To give up on a symbol, take it out of {_RECORD}"
        )
