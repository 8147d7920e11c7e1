"""AlphaForge's dynamic combiner. Each day it picks and weighs factors, from the labels that have matured by then."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import safetensors.numpy

from alphaloom.errors import InputError
from alphaloom.evaluation import daily_rank_ic
from alphaloom.formulas import Formula
from alphaloom.market import Dataset, Panel, forward_returns
from alphaloom.market.labels import to_learn_from
from alphaloom.market.levels import Anchors
from alphaloom.methods.combiners.common.blocks import Columns, map_days, scores_by_day, unless_blank
from alphaloom.methods.formula_model import FormulaModel, anchors_for, saved_anchors, saved_formulas
from alphaloom.methods.storage import WEIGHTS, SavedModel
from alphaloom.params import LabelParams
from alphaloom.params.methods import Labels
from alphaloom.types import Floats

LEAST_RANK_IC = 0.02
LEAST_RANK_ICIR = 0.2
_DAYS_AT_ONCE = 512

Sums = dict[str, Floats]  # over matured days: their count, rank ICs and their squares, X'X and X'y


def weights_from(sums: Sums, signs: Floats, most: int) -> Floats:
    """Least squares on the steadiest factors that still work in their own direction, or else on the best one."""
    mean = signs * sums["ic"] / max(1, sums["days"].item())
    icir = mean / np.sqrt((sums["ic_squared"] / max(1, sums["days"].item()) - mean**2).clip(1e-12))
    order = np.argsort(-icir, kind="stable")
    picks = order[(mean[order] > LEAST_RANK_IC) & (icir[order] > LEAST_RANK_ICIR)][:most]
    picks = picks if len(picks) else order[:1]
    weights = np.zeros(len(signs), np.float32)
    weights[picks] = np.linalg.lstsq(sums["xx"][np.ix_(picks, picks)], sums["xy"][picks], rcond=1e-6)[0]
    return weights


@dataclass(frozen=True, eq=False)
class DynamicModel(FormulaModel):
    """A zoo of formulas, of which each day takes the `most` best.

    `weights` has a row for each of the fit's `dates`, and `sums` are as on the last of them.
    """

    formulas: tuple[Formula, ...]
    signs: Floats
    most: int
    label: LabelParams
    labels: Labels
    dates: Floats
    weights: Floats
    sums: Sums
    anchors: Anchors | None

    @classmethod
    def fitted(cls, zoo: Sequence[Formula], signs: Floats, dataset: Dataset, most: int, labels: Labels) -> Self:
        panel = dataset.panel
        size = len(zoo)
        first = dataset.days("train").start
        shapes = {"days": (1,), "ic": (size,), "ic_squared": (size,), "xx": (size, size), "xy": (size,)}
        blank = cls(
            formulas=tuple(zoo),
            signs=signs,
            most=most,
            label=dataset.label,
            labels=labels,
            dates=panel.dates[first:],
            weights=np.empty(0),
            sums={name: np.zeros(shape) for name, shape in shapes.items()},
            anchors=anchors_for(zoo, dataset.anchors),
        )
        waiting = np.zeros((blank.delay, size), np.float32)  # until the first label matures
        weights, sums = blank._learn(panel, slice(first, len(panel.dates) - blank.delay))
        return replace(blank, weights=np.vstack([waiting, weights]), sums=sums)

    def __str__(self) -> str:
        latest = sorted(zip(self.weights[-1], self.formulas, strict=True), key=lambda pair: -abs(pair[0]))
        lines = [f"{weight:+.4f}  {formula}" for weight, formula in latest if weight]
        return "\n".join([f"alphaforge has {len(self.formulas)} factors. Its weights on {self.dates[-1]}:", *lines])

    @property
    def delay(self) -> int:
        return self.label.lag + self.label.horizon

    def predict(self, panel: Panel, days: slice) -> Floats:
        known = panel.days_between(panel.dates[0], self.dates[-1]).stop
        panel = self.on_its_levels(panel, slice(min(days.start, max(0, known - self.delay)), days.stop))
        weights = self.weights[np.searchsorted(self.dates, panel.dates[:known])]
        if days.stop > known:
            if known < self.delay + self.lookback:
                raise InputError(
                    f"alphaforge keeps learning, so it needs bars from {self.delay + self.lookback} "
                    f"trading days before {self.dates[-1]}, and these start on {panel.dates[0]}"
                )
            weights = np.vstack([weights, self._learn(panel, slice(known - self.delay, days.stop - self.delay))[0]])

        def weighted(day: int, values: Floats) -> Floats:
            return unless_blank(values @ weights[day], values[:, weights[day] != 0])

        return scores_by_day(Columns(self.formulas), panel, days, weighted)

    def config(self) -> dict[str, object]:
        return {"most": self.most, "labels": self.labels} | super().config()

    def files(self) -> dict[str, bytes]:
        arrays = {"signs": self.signs, "dates": self.dates.astype(np.int64), "weights": self.weights, **self.sums}
        return {WEIGHTS: safetensors.numpy.save(arrays)}

    @classmethod
    def load(cls, saved: SavedModel) -> Self:
        arrays = safetensors.numpy.load(saved.file(WEIGHTS))
        model = cls(
            formulas=saved_formulas(saved),
            signs=arrays.pop("signs"),
            most=saved.value("most", int),
            label=saved.value("label", LabelParams),
            labels="ranked" if saved.value("labels", str) == "ranked" else "raw",
            dates=arrays.pop("dates").astype("datetime64[D]"),
            weights=arrays.pop("weights"),
            sums=arrays,
            anchors=saved_anchors(saved),
        )
        if model.weights.shape != (len(model.dates), len(model.formulas)):
            raise ValueError("its formulas and weights don't match")
        return model

    def _learn(self, panel: Panel, days: slice) -> tuple[Floats, Sums]:
        """The weights once each of the `days` has matured, and the sums after the last."""
        labels = to_learn_from(
            forward_returns(panel, self.label, slice(days.start, days.stop + self.delay)), self.labels
        )

        def sums_of(day: int, values: Floats) -> Sums:
            returns = labels[day - days.start, panel.universe[day]]
            x, y = values[~np.isnan(returns)], returns[~np.isnan(returns)]
            if len(y) < 2 or y.min() == y.max():
                return {}
            ic = daily_rank_ic(x.T, np.tile(y, (x.shape[1], 1)))
            return {"days": np.ones(1), "ic": ic, "ic_squared": ic**2, "xx": x.T @ x, "xy": (y - y.mean()) @ x}

        sums = deepcopy(self.sums)
        weights = []
        for start, stop in pairwise([*range(days.start, days.stop, _DAYS_AT_ONCE), days.stop]):
            by_day = map_days(Columns(self.formulas), panel, slice(start, stop), sums_of)
            for day in range(start, stop):
                for name, part in by_day.get(day, {}).items():
                    sums[name] += part
                weights.append(weights_from(sums, self.signs, self.most))
        return np.array(weights), sums
