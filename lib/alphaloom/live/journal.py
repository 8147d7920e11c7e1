"""The record of every list and order that was issued, with the model and the bars behind it.

An entry is a folder that appears whole or not at all, and is never changed. A rerun that gives the same result adds
nothing. One that gives another adds an entry, and the last of a day is the one that counts.
"""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import pandas as pd
import pyarrow as pa
import pyarrow.csv
from filelock import FileLock, Timeout

from alphaloom.errors import InputError
from alphaloom.live import calendar
from alphaloom.live.revisions import Digest, Marks, Revision
from alphaloom.live.versions import Card, Versions
from alphaloom.market import Panel
from alphaloom.params import BacktestParams
from alphaloom.params.kinds import Section
from alphaloom.portfolio.strategy import Works
from alphaloom.storage.files import read_json, reading, replacing, write_csv, write_json
from alphaloom.storage.hashing import content_hash
from alphaloom.storage.result_kinds import ORDER_FORMAT, SCORE_FORMAT

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
Action = Literal["rebalance", "follow_up", "hold"]
LIST = "list"
_ENTRY = "entry.json"
_SCORES = "scores.csv"
_ORDERS = "orders.csv"
_DIGEST = "bars.npz"
_NAME = re.compile(r"(\d{6,})_(\d{4}-\d\d-\d\d)_(list|rebalance|follow_up|hold)")
_WHAT = "an entry of Alphaloom's journal"
_LONGEST_WAIT = 3600  # seconds; a refit of a whole market holds the lock


class AccountRecord(Section):
    """An account at a day's close, and what it was told to do. Shares are by the bars' symbols; a sale is negative.

    `reported` has the broker's count of each holding that a split has since changed. `before` and `after` are its
    exposures, and `tilts` the scores' correlations with the styles.
    """

    action: Action
    trade_date: date
    cash: float
    value: float
    shares: dict[str, float]
    reported: dict[str, float]
    left_alone: dict[str, float]
    orders: dict[str, float]
    works: Works
    before: dict[str, float]
    after: dict[str, float]
    tilts: dict[str, float]
    settings: BacktestParams


class Record(Section):
    """What an entry says. `members` counts those that traded, and `revision` is since the entry before."""

    date: date
    issued_at: datetime
    release: str
    model: Card
    data: dict[str, str | int]
    members: int
    scored: int
    revision: Revision
    account: AccountRecord | None
    checksum: str


@dataclass(frozen=True, eq=False)
class Entry:
    """An entry on disk. Its name has its number, its day and its `kind`, and the rest is read when it is wanted."""

    path: Path
    number: int
    date: date
    kind: str

    @cached_property
    def record(self) -> Record:
        content = read_json(self.path / _ENTRY, _WHAT, FORMAT_VERSION)
        with reading(self.path / _ENTRY, _WHAT):
            return Record.model_validate(content["entry"])

    @property
    def account(self) -> AccountRecord:
        """Of any entry but a list."""
        if self.record.account is None:
            raise InputError(f"{self.path} is damaged: it has no account")
        return self.record.account

    def scores(self) -> pa.Table:
        """`symbol` and `score`, best first. Arrow reads a year of lists several times as fast as pandas."""
        with reading(self.path / _SCORES, _WHAT):
            kinds = {"symbol": pa.string(), "score": pa.float32()}
            options = pyarrow.csv.ConvertOptions(column_types=kinds, include_columns=list(kinds))
            return pyarrow.csv.read_csv(self.path / _SCORES, convert_options=options)

    def digest(self) -> Digest:
        return Digest.load(self.path / _DIGEST)


class Journal:
    """A folder of `entries` and of the live model's `versions`. Whoever adds to it holds its lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.versions = Versions(folder / "models")
        self._entries = folder / "entries"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for any other run to finish. The system frees the lock of one that is killed."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            logger.info(f"Waiting for another run that is using {self.folder}.")
            try:
                lock.acquire(_LONGEST_WAIT)
            except Timeout:
                raise InputError(f"another run has been using {self.folder} for an hour: see to that one") from None
        try:
            yield
        finally:
            lock.release()

    def entries(self) -> list[Entry]:
        """All of them, in the order in which they were written."""
        names = (_NAME.fullmatch(path.name) for path in self._entries.glob("*"))
        found = (
            Entry(self._entries / name[0], int(name[1]), date.fromisoformat(name[2]), name[3]) for name in names if name
        )
        return sorted(found, key=lambda entry: entry.number)

    def accounts(self) -> list[Entry]:
        return accounts_among(self.entries())

    def append(
        self,
        card: Card,
        panel: Panel,
        ranking: pd.DataFrame,
        account: AccountRecord | None = None,
        orders: pd.DataFrame | None = None,
    ) -> Entry:
        """Record a day's ranked list, and any account with its orders, unless the day's last entry says the same."""
        today = ranking["date"][0].date()
        day = panel.days_between(today, today).start
        marks = Marks(panel)
        digest = marks.digest(day + 1)
        symbols = ranking["symbol"].tolist()
        issued = [account and account.model_dump(mode="json"), orders is not None and orders.to_csv()]
        checksum = content_hash(card.checksum, digest.checksum, symbols, ranking["score"].to_numpy(), issued)

        entries = self.entries()
        rivals = [entry for entry in entries if entry.date == today and (entry.kind == LIST) == (account is None)]
        if rivals and rivals[-1].record.checksum == checksum:
            return rivals[-1]
        if account and rivals and rivals[-1].account.orders not in ({}, account.orders):
            logger.warning(f"Other orders were issued for {today}, in {rivals[-1].path}. These replace them.")
        revision = marks.revision_since(entries[-1].digest()) if entries else Revision()
        if revision:
            logger.warning(f"{revision} since the journal's last entry.")

        record = Record(
            date=today,
            issued_at=calendar.current_time(),
            release=version("alphaloom"),
            model=card,
            data={
                "origin": panel.origin,
                "first": str(panel.dates[0]),
                "newest": str(panel.dates[-1]),
                "stocks": len(digest.symbols),
                "checksum": digest.checksum,
            },
            members=int(panel.universe[day].sum()),
            scored=len(ranking),
            revision=revision,
            account=account,
            checksum=checksum,
        )
        number = entries[-1].number + 1 if entries else 1
        kind = account.action if account else LIST
        path = self._entries / f"{number:06d}_{today}_{kind}"
        with replacing(path) as draft:
            write_json(draft / _ENTRY, {"format_version": FORMAT_VERSION, "entry": record.model_dump(mode="json")})
            write_csv(draft / _SCORES, ranking[["symbol", "score"]], number_format=SCORE_FORMAT)
            if orders is not None:
                write_csv(draft / _ORDERS, orders, number_format=ORDER_FORMAT)
            digest.save(draft / _DIGEST)
            _flush(*draft.iterdir(), draft)
        _flush(self._entries)
        return Entry(path, number, today, kind)


def lists_among(entries: list[Entry]) -> list[Entry]:
    """The last entry of each day, in order of date."""
    return sorted({entry.date: entry for entry in entries}.values(), key=lambda entry: entry.date)


def accounts_among(entries: list[Entry]) -> list[Entry]:
    """Likewise, of those that have an account."""
    return lists_among([entry for entry in entries if entry.kind != LIST])


def _flush(*paths: Path) -> None:
    """Orders go out only once their record would outlast a power cut."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
