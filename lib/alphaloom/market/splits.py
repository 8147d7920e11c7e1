"""The train, validation and test windows."""

from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np

from alphaloom.errors import InputError
from alphaloom.market.panel import Panel
from alphaloom.params import LabelParams, SplitParams

DEFAULT_SHARES = {"train": 0.70, "valid": 0.15, "test": 0.15}
MIN_LABELLED_DAYS = 2


@dataclass(frozen=True)
class Split:
    """The first and last trading day of each window, in order of time."""

    windows: dict[str, tuple[date, date]]

    def __str__(self) -> str:
        return ", ".join(f"{name} {first} to {last}" for name, (first, last) in self.windows.items())

    def without_test(self) -> "Split":
        return Split({name: window for name, window in self.windows.items() if name != "test"})


def resolve_split(asked: SplitParams, panel: Panel, label: LabelParams) -> Split:
    """Check the windows that were given, and share the days between them among those that weren't.

    Days after `asked.as_of` count for no share, and join the test.
    """
    active = np.flatnonzero(panel.universe.any(axis=1))
    first_day, end_day = int(active[0]), int(active[-1]) + 1
    available = f"the data runs from {panel.dates[first_day]} to {panel.dates[end_day - 1]}"
    given = {name: window for name in DEFAULT_SHARES if (window := getattr(asked, name))}
    for (earlier, (_, ends)), (later, (starts, _)) in pairwise(given.items()):
        if starts <= ends:
            raise InputError(f"split.{later} starts on {starts}, but must follow split.{earlier}, which ends on {ends}")

    days: dict[str, tuple[int, int]] = {}
    waiting: list[str] = []
    free_from = first_day
    for name in DEFAULT_SHARES:
        if name not in given:
            waiting.append(name)
            continue
        window = panel.days_between(*given[name])
        # A method that learns from every stock needs no index yet.
        earliest = 0 if name == "train" and panel.outsiders == "kept" else first_day
        start, stop = max(window.start, earliest), min(window.stop, end_day)
        if start >= stop:
            raise InputError(f"split.{name} asks for {given[name][0]} to {given[name][1]}, but {available}")
        days |= _share(waiting, free_from, start) | {name: (start, stop)}
        waiting = []
        free_from = stop
    shared_until = panel.days_between(asked.as_of, asked.as_of).stop if asked.as_of else end_day
    days |= _share(waiting, free_from, min(max(shared_until, free_from), end_day))
    if "test" in waiting:
        days["test"] = (days["test"][0], end_day)

    needed = label.lag + label.horizon + MIN_LABELLED_DAYS
    for name, (start, stop) in days.items():
        reach = len(panel.dates) if name == "test" else stop  # a test label may use later bars
        if reach - start < needed:
            raise InputError(
                f"split.{name} has {reach - start} trading days, and label.horizon {label.horizon} "
                f"with label.lag {label.lag} needs at least {needed}; {available}"
            )
    return Split({name: (panel.dates[a].item(), panel.dates[b - 1].item()) for name, (a, b) in days.items()})


def _share(names: list[str], start: int, stop: int) -> dict[str, tuple[int, int]]:
    if not names:
        return {}
    shares = np.cumsum([0.0, *(DEFAULT_SHARES[name] for name in names)])
    edges = [start + round((stop - start) * share / shares[-1]) for share in shares]
    return dict(zip(names, pairwise(edges), strict=True))
