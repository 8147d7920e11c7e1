"""From files to a checked market or panel in one call, with no project."""

import logging
from operator import call

from alphaloom.compute.compiled import start_numba
from alphaloom.compute.threads import parallel_map
from alphaloom.market import Panel
from alphaloom.params import DataParams
from alphaloom.sources.market import Market, read_market
from alphaloom.sources.pivot import build_panel
from alphaloom.sources.tables import Source

logger = logging.getLogger(__name__)


def load_market(
    data: DataParams, bars: Source | None = None, members: Source | None = None, members_only: bool = False
) -> Market:
    """What `ingest` and `validate` would make of these bars, without a project."""
    market = read_market(data, bars, members, members_only)
    notes = [*market.notes, *market.finding_notes]
    if data.suite is not None:
        from alphaloom.sources.expectations import check_own_suite  # which takes seconds

        notes += check_own_suite(market.bars, data.suite)
    for note in notes:
        logger.warning(note)
    return market


def load_panel(data: DataParams, bars: Source | None = None, members: Source | None = None) -> Panel:
    """Numba takes a moment to start, which it does on another thread meanwhile."""
    jobs = [lambda: build_panel(load_market(data, bars, members, members_only=True)), start_numba]
    return parallel_map(call, jobs)[0]
