"""One pass over the days, a slab at a time, that measures every factor while its values are in the cache."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from alphaloom.analysis.comparison import SampledDay, as_bytes, days_to_sample
from alphaloom.analysis.factors import Factor
from alphaloom.analysis.measures import SERIES, Measurer
from alphaloom.compute.threads import parallel_map
from alphaloom.console import progress
from alphaloom.evaluation.formulas import is_rounding_noise
from alphaloom.evaluation.styles import STYLE_LOOKBACK
from alphaloom.formulas import Formula, require_fields
from alphaloom.formulas.engine import SLAB_DAYS, Slab
from alphaloom.formulas.program import Program
from alphaloom.market import Panel
from alphaloom.params import LabelParams
from alphaloom.types import Floats, Integers

HORIZONS = (1, 2, 5, 10, 20, 40)
MOST_IN_DETAIL = 10


class Scan:
    """The daily measures of `factors` on the `days`. It reads no later bar.

    Each result has the factors on its first axis and the days on its last, and is NaN where a factor doesn't count.
    `by_horizon` and `by_sector` are measured only if the factors are few (`in_detail`).
    `sample` holds the ranks of the `references` and the factors, whose places among them are `columns`.
    """

    def __init__(
        self,
        factors: Sequence[Factor],
        references: Sequence[Factor],
        panel: Panel,
        days: slice,
        label: LabelParams,
        quantiles: int,
    ) -> None:
        self.factors = factors
        self.references = references
        self.panel = panel
        self.days = days
        self.label = label
        self.in_detail = len(factors) <= MOST_IN_DETAIL
        self.horizons = sorted({*HORIZONS, label.horizon}) if self.in_detail else []
        self.sectors = panel.group_names.get("sector", ()) if self.in_detail else ()

        def blank(*shape: int) -> Floats:
            return np.full((len(factors), *shape, days.stop - days.start), np.nan, np.float32)

        self.series = blank(len(SERIES))
        self.covered = blank()
        self.by_quantile = blank(quantiles)
        self.by_horizon = blank(len(self.horizons), 2)
        self.by_sector = blank(len(self.sectors))

        # A library's formula that is both analysed and compared with has one column.
        places = {(one.name, one.formula, one.panel): place for place, one in enumerate(references)}
        self._all = list(references)
        self._factor_in: dict[int, int] = {}
        for number, factor in enumerate(factors):
            column = None if factor.formula is None else places.get((factor.name, factor.formula, panel))
            if column is None:
                column = len(self._all)
                self._all.append(factor)
            self._factor_in[column] = number
        self.columns = np.array(list(self._factor_in))

        # A saved model's formulas may read the same bars on other price levels.
        by_panel = defaultdict[Panel, dict[int, Formula]](dict)
        for column, one in enumerate(self._all):
            if one.formula is not None and one.panel is not None:
                require_fields([one.formula], one.panel)
                by_panel[one.panel][column] = one.formula
        self._programs = {bars: (list(own), Program(list(own.values()))) for bars, own in by_panel.items()}
        self._lookback = max([STYLE_LOOKBACK, *(one.formula.lookback for one in self._all if one.formula is not None)])
        self.noise = self._find_noise([factor.formula for factor in factors if factor.formula is not None])
        self._earlier = np.array([factor.earlier_days(label.horizon) for factor in factors])
        self._sampled_days = self._choose_sample()
        self.sample = self._run()

    def _find_noise(self, formulas: list[Formula]) -> set[Formula | None]:
        if not formulas:
            return set()
        flags = is_rounding_noise(formulas, self.panel, self.days)
        return {formula for formula, is_noise in zip(formulas, flags, strict=True) if is_noise}

    def _choose_sample(self) -> Integers:
        if not self.references:
            return np.array([], int)
        members = self.panel.universe.sum(axis=1)
        labelled = members > 1
        labelled[self.days.stop - self.label.lag - self.label.horizon :] = False
        return days_to_sample(self.factors, labelled, max(1, members[self.days].mean()), self.label.horizon)

    def _run(self) -> list[SampledDay]:
        starts = range(self.days.start, self.days.stop, SLAB_DAYS)
        done: list[int] = []

        def scan(start: int) -> list[SampledDay]:
            sample = self._scan_slab(slice(start, min(start + SLAB_DAYS, self.days.stop)))
            done.append(start)
            show(len(done), "")
            return sample

        with progress("years", len(starts)) as show:
            sample = [day for part in parallel_map(scan, starts) for day in part]
        for number, factor in enumerate(self.factors):
            skipped = ~factor.counted[self.days]
            unlabelled = np.isnan(self.series[number, SERIES.index("ic")])
            for measures in (self.series, self.by_quantile, self.by_sector):
                measures[number][..., skipped | unlabelled] = np.nan
            for measures in (self.covered, self.by_horizon):
                measures[number][..., skipped] = np.nan
        return sample

    def _scan_slab(self, days: slice) -> list[SampledDay]:
        if not self.panel.universe[days].any():
            return []
        earlier = self._earlier[:, days]
        start = int(earlier.min(where=earlier >= 0, initial=days.start))  # turnover looks back to those days
        lead = days.start - start
        earlier_rows = np.pad(np.where(earlier >= 0, earlier - start, -1), ((0, 0), (lead, 0)), constant_values=-1)
        slab = Slab(self.panel, slice(start, days.stop), self._lookback, all_stocks=False)
        measurer = Measurer(slab, self.label, self.by_quantile.shape[1], self.days.stop)
        target = slice(days.start - self.days.start, days.stop - self.days.start)

        rows = self._sampled_days[(self._sampled_days >= days.start) & (self._sampled_days < days.stop)] - start
        labelled = measurer.labels.known[rows]
        ranks = np.zeros((len(rows), len(self._all), slab.shape[1]), np.int8)
        for column, values in self._values(slab):
            if len(rows):
                ranks[:, column] = as_bytes(values[rows], labelled)
            if (number := self._factor_in.get(column)) is None:
                continue
            series, by_quantile = measurer.series(values, earlier_rows[number])
            self.series[number, :, target] = series[:, lead:]
            self.by_quantile[number, :, target] = by_quantile[:, lead:]
            self.covered[number, target] = measurer.covered(values)[lead:]
            for place, horizon in enumerate(self.horizons):
                self.by_horizon[number, place, :, target] = measurer.at_horizon(values, horizon)[:, lead:]
            if self.sectors:
                self.by_sector[number, :, target] = measurer.within_sectors(values, len(self.sectors))[:, lead:]
        labels = as_bytes(measurer.labels.returns[rows], labelled)
        return [SampledDay(start + row, *day) for row, *day in zip(rows, ranks, labels, strict=True) if day[1].any()]

    def _values(self, slab: Slab) -> Iterator[tuple[int, Floats]]:
        """Each column's number and values. Rounding noise is made the constant that it stands for."""
        for panel, (columns, program) in self._programs.items():
            own_slab = slab if panel is self.panel else Slab(panel, slab.days, self._lookback, all_stocks=False)
            for position, values in own_slab.run(program):
                column = columns[position]
                yield column, values * 0 if self._all[column].formula in self.noise else values
        for column, factor in enumerate(self._all):
            if factor.scores is not None:
                yield column, slab.take(factor.scores[slab.days])
