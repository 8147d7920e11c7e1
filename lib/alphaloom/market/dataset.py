"""A panel with its split and labels: what a method is fitted and judged on."""

from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path
from typing import Self

import numpy as np

from alphaloom.market.labels import forward_returns, realised_returns
from alphaloom.market.levels import Anchors
from alphaloom.market.panel import Panel, map_array
from alphaloom.market.splits import Split
from alphaloom.params import LabelParams
from alphaloom.storage.files import read_json, reading, replacing, write_json
from alphaloom.storage.hashing import content_hash
from alphaloom.types import Floats

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Dataset:
    """A panel with its split and labels.

    `labels` is days x stocks. Only the test's, from which nothing is learnt or chosen, reach past their own window.
    """

    panel: Panel
    split: Split
    label: LabelParams
    labels: Floats
    anchors: Anchors | None

    @classmethod
    def labelled(cls, panel: Panel, split: Split, label: LabelParams, anchors: Anchors | None) -> Self:
        """The dataset of a panel, with its labels."""
        labels = np.full(panel.member.shape, np.nan, np.float32)
        for name, window in split.windows.items():
            days = panel.days_between(*window)
            labels[days] = (realised_returns if name == "test" else forward_returns)(panel, label, days)
        labels.flags.writeable = False
        return cls(panel, split, label, labels, anchors)

    def __str__(self) -> str:
        stocks = f"{len(self.panel.symbols):,} {'synthetic stocks' if self.panel.synthetic else 'stocks'}"
        return f"{stocks}: {self.split}; {self.label.horizon}-day label from close t+{self.label.lag}."

    def days(self, window: str) -> slice:
        """The rows of `train`, `valid` or `test`."""
        return self.panel.days_between(*self.split.windows[window])

    def labelled_days(self, window: str, lookback: int = 0) -> slice:
        """The window, less the last days, whose labels would reach too far, and any without that look-back."""
        days = self.days(window)
        reach = len(self.panel.dates) if window == "test" else days.stop
        stop = min(days.stop, reach - self.label.lag - self.label.horizon)
        return slice(min(max(days.start, lookback), stop - 1), stop)

    def without_test(self) -> Self:
        """Cut at the end of validation. Methods are fitted on this, so they can't see a test bar."""
        if "test" not in self.split.windows:
            return self
        panel = self.panel.until(self.days("valid").stop)
        if np.may_share_memory(panel.member, self.panel.member):  # too large to copy, and so are its labels
            return replace(self, panel=panel, split=self.split.without_test(), labels=self.labels[: len(panel.dates)])
        return self.labelled(panel, self.split.without_test(), self.label, self.anchors)

    def on(self, panel: Panel) -> Self:
        """The dataset of another panel, with the same split and label."""
        return self if panel is self.panel else self.labelled(panel, self.split, self.label, self.anchors)

    def through_validation(self) -> Self:
        """For a refit: one training window, from the start of train to the end of validation."""
        whole = Split({"train": (self.split.windows["train"][0], self.split.windows["valid"][1])})
        return self.labelled(self.panel, whole, self.label, self.anchors)

    def content_hash(self) -> str:
        """A hash of all that a fit could read."""
        panel = self.panel
        arrays = [panel.dates.view(np.int64), panel.member, *panel.fields.values(), *panel.quotes.values()]
        arrays += panel.groups.values()
        return content_hash(
            str(self),
            panel.symbols,
            [*panel.fields, *panel.quotes],
            panel.raw_prices,
            panel.units,
            panel.rebased,
            panel.outsiders == "kept",
            panel.rules,
            panel.group_names,
            self.anchors and asdict(self.anchors),
            *arrays,
        )

    def save(self, folder: Path) -> None:
        description = {
            "format_version": FORMAT_VERSION,
            "split": {name: [str(day) for day in window] for name, window in self.split.windows.items()},
            "label": self.label.model_dump(),
            "anchors": self.anchors and asdict(self.anchors),
        }
        with replacing(folder) as draft:
            self.panel.save(draft)
            write_json(draft / "dataset.json", description)
            np.save(draft / "labels.npy", self.labels)

    @classmethod
    def load(cls, folder: Path) -> Self:
        what = "a feature cache written by `alphaloom features`"
        about = read_json(folder / "dataset.json", what, FORMAT_VERSION)
        with reading(folder, what):
            windows = {name: (date.fromisoformat(a), date.fromisoformat(b)) for name, (a, b) in about["split"].items()}
            label = LabelParams(**about["label"])
            anchors = Anchors.from_json(about["anchors"])
            return cls(Panel.load(folder), Split(windows), label, map_array(folder / "labels.npy"), anchors)
