"""What must hold for every method, checked on a small synthetic market with planted alphas."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from alphaloom import audit
from alphaloom.errors import InputError
from alphaloom.market import Dataset, Panel, Split
from alphaloom.market.levels import Anchors
from alphaloom.methods import Checkpoints, Method, Model, as_method, fit_method, load_model, refit_model
from alphaloom.methods.assessment import assess
from alphaloom.methods.model import CannotSave
from alphaloom.params import Params
from alphaloom.sources import build_dataset, load_market, load_panel
from alphaloom.sources.demo import demo_bars


def check_method(method: str | Method, least_ic: float | None = 0.08) -> list[str]:
    """Raise an AssertionError unless a method behaves as Alphaloom's own do. It takes about five small fits.

    It must learn the planted alphas, and nothing from noise; repeat itself; ignore the future; score a short file as it
    does a long one; and keep its scores when saved, stopped or refitted. Returns the names of the checks that applied:
    a method need not save, keep checkpoints or refit, and may refuse a short file.

    method: a name or an object, with a small budget.
    least_ic: the test IC that it must reach. None is for a fixed rule, which needn't suit this market.

        def test_my_method():
            check_method(MyMethod(steps=100))
    """
    checks = _Checks(as_method(method, Params()), least_ic)
    each: list[Callable[[], bool]] = [
        checks.learns,
        checks.ignores_the_future,
        checks.scores_today_as_it_will_later,
        checks.scores_a_rolling_file,
        checks.waits_for_history,
        checks.survives_a_missing_row,
        checks.saves,
        checks.resumes,
        checks.refits,
    ]
    return [check.__name__ for check in each if check()]


@cache
def _bars() -> pd.DataFrame:
    return demo_bars(stocks=80, days=700, seed=3, edge=1e-3)


@cache
def _dataset() -> Dataset:
    params = Params()
    return build_dataset(load_market(params.data, _bars()), params.split, params.label)


class _Checks:
    """Each check raises if it fails, and says whether it applied."""

    def __init__(self, method: Method, least_ic: float | None) -> None:
        self.method = method
        self.least_ic = least_ic
        self.dataset = _dataset()
        self.panel = self.dataset.panel
        self.model = self._fitted(self.dataset)

    def learns(self) -> bool:
        if self.least_ic is not None:
            ic = assess(self.model, self.dataset, ["test"])["test"]["ic"]
            _require(ic > self.least_ic, f"its test IC on planted alphas is only {ic:.3f}")
        return self.least_ic is not None

    def ignores_the_future(self) -> bool:
        rng = np.random.default_rng(0)
        again = audit.change_in_the_fit(self.model, self._fitted, self.dataset, rng)
        _require(again.found == 0, "one seed gave two models, on bars that differ only after validation")
        past = audit.change_in_past_scores(self.model, self.dataset, rng)
        for finding in (past, audit.skill_without_signal(self._fitted, self.dataset, rng)):
            _require(finding.passed, f"{finding.check}: {finding.found:.3g}, where the limit is {finding.limit:.3g}")
        return True

    def scores_today_as_it_will_later(self) -> bool:
        bars = _bars()
        day = self.panel.days_between("2020-07-01", "2020-07-01")
        then = _panel_of(bars[bars["date"].between("2019-01-01", "2020-07-01")])
        _require_alike(_on(self.model, then), _on(self.model, self.panel, day), "a later, longer file")
        return True

    def scores_a_rolling_file(self) -> bool:
        bars = demo_bars(stocks=40, days=1000, seed=3)
        recent = bars[bars["date"].rank(method="dense", ascending=False) <= max(300, self.model.lookback + 60)]
        try:
            rolling = _on(self.model, _panel_of(recent))
        except InputError:
            return False
        _require_alike(rolling, _on(self.model, _panel_of(bars)), "a file that starts after its fit")
        return True

    def waits_for_history(self) -> bool:
        if self.model.lookback < 4:
            return False
        usual = _on(self.model, self.panel)
        stock = self.panel.symbols.index(usual.index[0])
        scores = _on(self.model, _without(self.panel, slice(None, -(self.model.lookback // 4)), [stock]))
        _require(scores.index.equals(usual.index[1:]), "a new listing should get no score, and the others keep theirs")
        return True

    def survives_a_missing_row(self) -> bool:
        stocks = np.flatnonzero(self.panel.traded[-150:].all(axis=0))[::4].tolist()
        symbols = [self.panel.symbols[stock] for stock in stocks]
        usual = _on(self.model, self.panel).reindex(symbols)
        scores = _on(self.model, _without(self.panel, slice(-8, -7), stocks)).reindex(symbols)
        _require(scores.count() == usual.count(), "one missing row cost a stock its score")
        _require(scores.corr(usual) > 0.9, "one missing row changed a stock's score greatly")
        return True

    def saves(self) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            try:
                self.model.save(Path(folder, self.model.file_name))
            except CannotSave:
                return False
            loaded = load_model(Path(folder))
        _require(loaded.provenance == self.model.provenance, "the loaded model has another provenance")
        self._require_same(loaded, "it was saved and loaded")
        self.model = loaded  # so that a refit is shown to need only what is saved
        return True

    def resumes(self) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "checkpoint")

            def stop_once_saved(done: float, best: float) -> None:
                if path.exists():
                    raise _Stopped

            try:
                fit_method(self.method, self.dataset, Params(), Checkpoints(path, stop_once_saved))
            except _Stopped:
                resumed = fit_method(self.method, self.dataset, Params(), Checkpoints(path)).model
                self._require_same(resumed, "its fit was stopped and resumed")
                return True
        return False

    def refits(self) -> bool:
        if type(self.method).refit is Method.refit:
            return False
        first, last = self.panel.dates[0].item(), self.panel.dates[-1].item()
        newer = Dataset.labelled(
            self.panel, Split({"train": (first, last)}), self.dataset.label, Anchors.of(self.panel, last)
        )
        refitted = refit_model(self.model, newer)
        _require(refitted.learnt_until == last, "the refitted model doesn't know of the newer bars")
        likeness = _on(refitted, self.panel).corr(_on(self.model, self.panel))
        _require(likeness > 0.5, f"a refit on a few more days gave scores that correlate only {likeness:.2f}")
        return True

    def _fitted(self, dataset: Dataset) -> Model:
        return fit_method(self.method, dataset, Params()).model

    def _require_same(self, other: Model, after: str) -> None:
        one, two = (model.score(self.panel, slice(None)).frame for model in (self.model, other))
        _require(one.equals(two), f"its scores changed after {after}")


class _Stopped(Exception):
    pass


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def _require_alike(scores: pd.Series, expected: pd.Series, where: str) -> None:
    _require(scores.index.equals(expected.index), f"it scores other stocks in {where}")
    changes = np.sort((scores - expected).abs() / expected.std())
    # Rounding may break a tie in a rank, which moves both of the tied stocks.
    _require(changes[-3] < 1e-3 and changes[-1] < 1e-2, f"a score moves by {changes[-1]:.2g} deviations in {where}")


def _panel_of(bars: pd.DataFrame) -> Panel:
    return load_panel(Params().data, bars)


def _on(model: Model, panel: Panel, day: slice = slice(-1, None)) -> pd.Series:
    frame = model.score(panel, day).frame
    return frame["score"].set_axis(frame["symbol"].astype(str))


def _without(panel: Panel, days: slice, stocks: list[int]) -> Panel:
    fields = {name: values.copy() for name, values in panel.fields.items()}
    for values in fields.values():
        values[days, stocks] = np.nan
    return replace(panel, fields=fields)
