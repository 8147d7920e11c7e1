"""From files to a checked market or panel in one call, with no project."""

import logging
from functools import partial
from pathlib import Path

from alphaloom.compute.compiled import start_numba
from alphaloom.compute.threads import alongside
from alphaloom.market import Panel
from alphaloom.params import DataParams
from alphaloom.sources.cache import Loaded, cached_panel
from alphaloom.sources.market import Market, read_market
from alphaloom.sources.pivot import pivot
from alphaloom.sources.tables import Source

logger = logging.getLogger(__name__)


def load_market(data: DataParams, bars: Source | None = None, members: Source | None = None) -> Market:
    """What `ingest` and `validate` would make of the files that `data` names, or of tables given in their place."""
    market = read_market(data, bars, members)
    _report(_notes_on(market, data))
    return market


def load_panel(data: DataParams, bars: Source | None = None, members: Source | None = None) -> Panel:
    """The checked panel of the members. One that comes of large files is cached."""
    load = partial(_load_panel, data, bars, members)
    given = {key: source for key, source in {"path": bars, "members": members}.items() if source is not None}
    if all(isinstance(source, Path) for source in given.values()):
        load = partial(cached_panel, data.model_copy(update=given), load)
    panel, notes = alongside(load, start_numba)
    _report(notes)
    return panel


def _load_panel(data: DataParams, bars: Source | None, members: Source | None) -> Loaded:
    market = read_market(data, bars, members, members_only=True)
    notes = _notes_on(market, data)
    return pivot(market), notes


def _notes_on(market: Market, data: DataParams) -> list[str]:
    """It runs the user's own suite, if there is one."""
    notes = [*market.notes, *market.finding_notes]
    if data.suite is not None:
        from alphaloom.sources.expectations import check_own_suite  # which takes seconds

        notes += check_own_suite(market.bars, data.suite)
    return notes


def _report(notes: list[str]) -> None:
    for note in notes:
        logger.warning(note)
