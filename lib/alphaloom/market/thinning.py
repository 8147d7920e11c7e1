"""A market with fewer members, for work whose cost shouldn't grow with the market."""

from dataclasses import replace

import numpy as np

from alphaloom.market.panel import Panel


def thinned(panel: Panel, days: slice, members: int, seed: int) -> Panel:
    """The panel with a random few of its stocks left as members: about that many on an average one of the `days`.

    It shares the panel's arrays. The draw reads only those days, and a seed's larger samples hold its smaller ones.
    """
    universe = panel.universe[days]
    member_days = universe.sum(axis=0)
    wanted = members * len(universe)
    if member_days.sum() <= wanted:
        return panel
    order = np.random.default_rng(seed).permutation(np.flatnonzero(member_days))
    count = np.searchsorted(member_days[order].cumsum(), wanted) + 1
    is_drawn = np.zeros(len(panel.symbols), bool)
    is_drawn[order[:count]] = True
    return replace(panel, member=panel.member & is_drawn)
