"""An analysis from start to end: the factors and their references, one scan, and its figures."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from alphaloom.analysis.basis import Basis
from alphaloom.analysis.factors import Factor
from alphaloom.analysis.figures import Figures
from alphaloom.analysis.long_short import Costs
from alphaloom.analysis.result import Analysis
from alphaloom.analysis.scan import HORIZONS, Scan
from alphaloom.errors import InputError
from alphaloom.evaluation import Signal
from alphaloom.evaluation.formulas import NOISE_NOTE, distinct_names
from alphaloom.evaluation.period import days_of
from alphaloom.evaluation.signal import IN_SAMPLE, stored_test_window
from alphaloom.formulas import Formula
from alphaloom.formulas.lists import LIBRARIES, Named, library_names, named_formulas
from alphaloom.formulas.needs import lacking
from alphaloom.formulas.printing import infix
from alphaloom.market import Panel
from alphaloom.params import BacktestParams, DataParams, LabelParams, Params
from alphaloom.sources.signals import read_scores
from alphaloom.sources.tables import Source

MOST_FACTORS = 5_000
MOST_REFERENCES = 3_000
MOST_TRIED = 10**7
NO_REFERENCES = "none"

logger = logging.getLogger(__name__)


class Scorer(Protocol):
    """A fitted model."""

    @property
    def learnt_until(self) -> date | None: ...

    def score(self, panel: Panel, days: slice) -> Signal: ...


@runtime_checkable
class MadeOfFormulas(Protocol):
    """A model that combines formulas."""

    formulas: Sequence[Formula]

    def on_its_levels(self, panel: Panel, days: slice) -> Panel: ...


def read_signal(source: Source, data: DataParams) -> Signal:
    """A table of scores. In a model's file that has no `in_sample`, that is whatever precedes its test window."""
    signal = Signal(read_scores(source, data))
    test = stored_test_window(source) if isinstance(source, Path) else None
    if test and IN_SAMPLE not in signal.frame:
        return signal.marked(date.fromisoformat(test[0]) - timedelta(1))
    return signal


def analyze_factors(
    formulas: Named,
    signals: Sequence[tuple[str, Signal]],
    panel: Panel,
    params: Params,
    *,
    start: date | None = None,
    end: date | None = None,
    against: Sequence[str] | None = None,
    dialect: str = "alphaloom",
    model: Scorer | None = None,
    tried: int | None = None,
) -> Analysis:
    """The analysis of named formulas and signals. It reads no bar after `end`. See `api.analyze` for the rest."""
    days = days_of(panel, start, end)
    factors = _factors(formulas, signals, panel, days, start)
    if tried is not None and not (isinstance(tried, int | np.integer) and len(factors) <= tried <= MOST_TRIED):
        raise InputError(f"tried is {tried!r}, but should be from {len(factors)}, the factors here, to {MOST_TRIED:,}")
    days = _days_needed(factors, panel, days, params)
    if against is None:
        against = [] if model else list(LIBRARIES)
    against = [text for text in against if text.strip().lower() != NO_REFERENCES]
    references = _references(_known_formulas(against, dialect, panel), model, panel, days)
    names = [*against, _name_of(model)] if model else against
    analysis = analysis_of(factors, panel, days, params.label, params.backtest, tried, references, names)
    for note in analysis.notes:
        logger.warning(note)
    return analysis


def analysis_of(
    factors: Sequence[Factor],
    panel: Panel,
    days: slice,
    label: LabelParams,
    trading: BacktestParams,
    tried: int | None = None,
    references: Sequence[Factor] = (),
    against: Sequence[str] = (),
) -> Analysis:
    """The analysis of factors that are ready. It reads no bar after the `days`. `against` names the `references`."""
    scan = Scan(factors, references, panel, days, label, trading.quantiles)
    costs = Costs.of(panel, days, trading)
    figures = Figures(scan, costs)
    summary = figures.summary(tried or len(factors))
    if not summary["days"].any():
        raise InputError("no day has two stocks with different forward returns, so nothing can be ranked")
    notes = _notes(scan, summary.index[summary["days"] == 0].tolist())
    basis = Basis(
        data=panel.origin,
        first=str(panel.dates[days.start]),
        last=str(panel.dates[days.stop - 1]),
        stocks=round(panel.universe[days].sum(axis=1).mean()),
        sectors="sector" in panel.groups,
        horizon=label.horizon,
        lag=label.lag,
        quantiles=trading.quantiles,
        trading_cost_bps=float(costs.trading.mean() * 1e4),
        borrow_bps=trading.borrow_bps,
        days_per_year=float(costs.days_per_year),
        tried=tried or len(factors),
        against=list(against),
        references=len(references),
    )
    texts = {factor.name: infix(factor.formula) for factor in factors if factor.formula is not None}
    return Analysis(summary, figures.daily(), **figures.tables(), formulas=texts, basis=basis, notes=notes)


def _factors(
    formulas: Named, signals: Sequence[tuple[str, Signal]], panel: Panel, days: slice, start: date | None
) -> list[Factor]:
    formulas = list(dict.fromkeys(formulas))
    if not formulas and not signals:
        raise InputError("give at least one formula, such as 'Corr($close,$volume,20d)', a library or a signal")
    if len(formulas) + len(signals) > MOST_FACTORS:
        raise InputError(f"at most {MOST_FACTORS:,} factors can be analysed at once")
    names = iter(distinct_names([name for name, _ in (*formulas, *signals)]))
    factors = [Factor.of_formula(next(names), formula, panel, days) for _, formula in formulas]
    return factors + [_signal_factor(next(names), signal, panel, days, start) for _, signal in signals]


def _signal_factor(name: str, signal: Signal, panel: Panel, days: slice, start: date | None) -> Factor:
    """Days that a model learnt from count only if `start` asks for them."""
    first, last = panel.dates[days.start], panel.dates[days.stop - 1]
    frame = signal.frame
    notes: tuple[str, ...] = ()
    advice = ""
    if IN_SAMPLE in frame and frame[IN_SAMPLE].any():
        learnt = frame["date"][frame[IN_SAMPLE]]
        fact = f"For {name}, the model learnt from the days up to {learnt.max():%Y-%m-%d}"
        if start and learnt.between(first, last).any():
            notes = (f"{fact}, and they flatter it.",)
        else:
            signal = Signal(frame[~frame[IN_SAMPLE]])
            notes = (f"{fact}, so they are left out.",)
            advice = f". {notes[0]} Give a later end, or a start that asks for those days"
    factor = Factor.of_signal(name, signal, panel, days, notes)
    if not factor.counted.any():
        raise InputError(f"{name} scores no member that traded from {first} to {last}{advice}")
    return factor


def _days_needed(factors: Sequence[Factor], panel: Panel, days: slice, params: Params) -> slice:
    """Those of the `days` from the first score to the end of the last one's longest label."""
    counted = np.flatnonzero(np.any([factor.counted for factor in factors], axis=0))
    label_days = params.label.lag + params.label.horizon
    if not len(counted) or counted[0] + label_days >= days.stop:
        warm_up = min(factor.formula.lookback if factor.formula else 0 for factor in factors)
        raise InputError(
            f"no score has a forward return by {panel.dates[days.stop - 1]}: a score needs {warm_up} earlier "
            f"trading days, and {label_days} later ones (label.lag and label.horizon)"
        )
    reach = params.label.lag + max(*HORIZONS, params.label.horizon)
    return slice(int(counted[0]), min(days.stop, int(counted[-1]) + reach + 1))


def _known_formulas(texts: Sequence[str], dialect: str, panel: Panel) -> Named:
    """Like `named_formulas`, with no note on the libraries' formulas that the data can't support."""
    libraries = [text.strip().lower() for text in texts if text.strip().lower() in LIBRARIES]
    others = [text for text in texts if text.strip().lower() not in LIBRARIES]
    named = [entry for library in libraries for entry in LIBRARIES[library]().items()]
    return [entry for entry in named if not lacking(entry[1], panel)] + named_formulas(others, dialect, panel)


def _references(named: Named, model: Scorer | None, panel: Panel, days: slice) -> list[Factor]:
    """A model stands for its formulas, or else for its scores on the days that it didn't learn from."""
    references = [Factor.of_formula(name, formula, panel, days) for name, formula in dict.fromkeys(named)]
    if isinstance(model, MadeOfFormulas):
        own_panel = model.on_its_levels(panel, days)
        names = {formula: library_names().get(formula) or infix(formula) for formula in model.formulas}
        references += [Factor.of_formula(name, formula, own_panel, days) for formula, name in names.items()]
    elif model:
        scores = _signal_factor(_name_of(model), model.score(panel, days), panel, days, None)
        if model.learnt_until is None:
            note = "The model doesn't record which days it learnt from. On those, a factor seems to add less to it."
            scores = replace(scores, notes=(note,))
        references.append(scores)
    if len(references) > MOST_REFERENCES:
        raise InputError(f"at most {MOST_REFERENCES:,} formulas can be compared with, not {len(references):,}")
    return references


def _name_of(model: Scorer) -> str:
    return "the model's formulas" if isinstance(model, MadeOfFormulas) else "the saved model's signal"


def _notes(scan: Scan, unjudged: list[str]) -> list[str]:
    notes = [note for factor in (*scan.factors, *scan.references) for note in factor.notes]
    for factor in scan.factors:
        if factor.formula in scan.noise:
            notes.append(NOISE_NOTE.format(factor.name))
        if factor.spacing > 2 * scan.label.horizon:
            notes.append(
                f"{factor.name} has scores every {factor.spacing:.0f} trading days, and each is held for only "
                f"{scan.label.horizon}. Set label.horizon to hold it longer."
            )
    if unjudged:
        notes.append(f"These have too little history to be judged on any day: {', '.join(unjudged)}.")
    return notes
