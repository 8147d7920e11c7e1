"""Fitting, tuning and checking methods, with no project. Nothing is written unless a `cache` is named."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from alphaloom.api.arguments import (
    Bars,
    ModelOrPath,
    PathText,
    SplitLike,
    dataset_of,
    model_of,
    panel_of,
    params_of,
    with_plain_dates,
)
from alphaloom.audit import audit as audit_method
from alphaloom.compute.threads import limit_threads, thread_count
from alphaloom.errors import InputError, did_you_mean
from alphaloom.market import Dataset, Split
from alphaloom.market.levels import Anchors
from alphaloom.market.splits import MIN_LABELLED_DAYS
from alphaloom.methods import Checkpoints, Fit, Method, Model, as_method, fit_key, fit_method, method_class, refit_model
from alphaloom.methods.assessment import assess_fit
from alphaloom.methods.combiners.regressor import Estimator, Regressor
from alphaloom.methods.fitting import require_refittable
from alphaloom.params import DataParams, LabelParams, Params, build_params, with_overrides
from alphaloom.params.keys import is_under, keys_of
from alphaloom.params.loading import dotted
from alphaloom.params.space import search_space

MethodLike: TypeAlias = str | Method | Estimator
_OF_ANY_FIT = ("seed", "device", "threads", "preset", "label", "split", "data")


@dataclass(frozen=True, repr=False)
class FitResult:
    """A fitted model and its figures.

    model: scores any bars, through `api.score` and `api.signal`. `model.save(path)` stores it.
    metrics: `ic`, `rank_ic`, `neutral_ic`, their margins and more, under each of "train", "valid" and "test".
    signal: its scores on the bars that it was given, as `api.signal` has them.
    curve: a row for each check on validation.
    trials: from `tune`, a row for each trial.
    """

    model: Model
    metrics: dict[str, Any]
    signal: pd.DataFrame
    curve: pd.DataFrame
    trials: pd.DataFrame | None = None

    def __repr__(self) -> str:
        ics = ", ".join(f"{split} {self.metrics[split]['ic']:.4f}" for split in ("train", "valid", "test"))
        return f"FitResult({self.model.provenance.method}, learnt until {self.model.learnt_until}; IC: {ics})"


def fit(
    method: MethodLike, bars: Bars, split: SplitLike | None = None, *, cache: PathText | None = None, **settings: Any
) -> FitResult:
    """Fit a method on train, let it choose on validation, and measure it on test, just as the pipeline does.

    method: a name such as "loom", a `Method`, or any regressor with scikit-learn's `fit` and `predict`. A copy of
        the regressor learns from the formula libraries and the bars' extra fields.
    split: the first and last day of any of "train", "valid" and "test". By default they take 70%, 15% and 15%.
    cache: a folder for checkpoints, so that a fit that is stopped goes on.
    settings: the method's own, such as `zoo=200` or `discover={"steps": 5000}`; the label's `horizon` and `lag`;
        `seed`, `device`, `threads` and `preset`; and `load_bars`' arguments, such as `members` and `fields`.
        One that the method doesn't read is refused.

        result = api.fit("loom", bars, split={"test": ["2024-01-01", "2024-12-31"]}, horizon=10, zoo=200)
        result.metrics["test"]["ic"], api.score(result.model, bars)
    """
    with _prepared(method, bars, split, settings) as (ready, dataset, params):
        checkpoints = Checkpoints()
        if cache is not None:
            key = fit_key(ready, params, dataset.without_test().content_hash())
            checkpoints = Checkpoints(Path(cache).expanduser() / "checkpoints" / key)
        result = _result(fit_method(ready, dataset, params, checkpoints), dataset)
        checkpoints.clear()
        return result


def refit(model: ModelOrPath, bars: Bars, since: Any = None, until: Any = None, device: str = "auto") -> Model:
    """A model learnt again on newer bars, with no new search: its formulas, settings, label and choices are kept.

    since: the first day to learn from. The default is the model's own, or the first of these bars if that is later.
    until: the last bar to use. The default is the newest.

        api.refit("data/models/loom", bars).save("loom_today")
    """
    earlier = model_of(model)
    panel = panel_of(bars)
    require_refittable(earlier)
    label = earlier.provenance.label or LabelParams()
    asked = [since or earlier.provenance.learnt_from, until or panel.dates[-1].item()]
    params = params_of(split={"train": asked}, device=device)
    days = panel.days_between(*params.split.train or ())
    if days.stop - max(days.start, earlier.lookback) < label.lag + label.horizon + MIN_LABELLED_DAYS:
        raise InputError(
            f"the bars have {days.stop - days.start} days from {asked[0]} to {asked[1]}, too few for a model that "
            f"looks back {earlier.lookback} days and whose label takes {label.lag + label.horizon}"
        )
    first, last = panel.dates[days][0].item(), panel.dates[days][-1].item()
    dataset = Dataset.labelled(panel, Split({"train": (first, last)}), label, Anchors.of(panel, last))
    return refit_model(earlier, dataset, params.device)


def tune(
    method: MethodLike,
    bars: Bars,
    space: Mapping[str, Any],
    split: SplitLike | None = None,
    *,
    trials: int = 10,
    cache: PathText | None = None,
    **settings: Any,
) -> FitResult:
    """Try other settings of a method on validation alone, in worker processes, and give the winner as `fit` would.

    The given settings stay unless a trial beats them by a standard error. `model.provenance.settings` has the winner's.

    space: for each setting a list of choices, or a range such as {"low": 0.01, "high": 1, "log": True}.
    trials: how many to run, the untuned one included.
    cache: a folder that keeps finished trials, so that they aren't run again.
    settings: as for `fit`, and also `workers`, `cluster` and the `tune.*` params, as in `tune={"seeds": 3}`.

        api.tune("loom", bars, {"ridge": {"low": 0.05, "high": 2, "log": True}, "zoo": [100, 400]}).trials
    """
    from alphaloom.tuning.tuner import Tuner
    from alphaloom.workers.runner import Runner

    tuning = ("workers", "cluster", "tune.seeds", "tune.folds", "tune.batch", "tune.prune")
    with _prepared(method, bars, split, settings, tuning) as (ready, dataset, params), _folder(cache) as folder:
        params = with_overrides(params, {"tune.trials": trials})
        with Runner(params, folder) as runner:
            tuned = Tuner(ready, None, dataset, params, runner, search_space({ready.name: space})).tune()
        assert tuned.fit is not None  # there was no untuned fit to keep
        return _result(tuned.fit, dataset, tuned.trials)


def audit(method: MethodLike, bars: Bars, split: SplitLike | None = None, **settings: Any) -> pd.DataFrame:
    """Check a method for look-ahead on these bars, in three fits: a row for each `check`, and whether it `passed`.

    The arguments are as for `fit`.

        assert api.audit(MyMethod(), bars)["passed"].all()
    """
    with _prepared(method, bars, split, settings) as prepared:
        return pd.DataFrame(asdict(finding) | {"passed": finding.passed} for finding in audit_method(*prepared))


def study(
    path: PathText, bars: Bars | None = None, only: Sequence[str] = (), cache: PathText | None = None, **params: Any
) -> dict[str, pd.DataFrame]:
    """Run a study's grid of methods, universes, folds and seeds in worker processes, and give its tables by name.

    `runs` has a row for each run, with its `status`. `summary`, `paired` and the others compare those that finished.

    path: the study's YAML file. It may name any method whose class this process has defined.
    bars: those of a universe that names none. The default is the demo market.
    only: a choice of the runs, as in ["fold=2024-07"].
    cache: a folder that keeps finished runs, so that they aren't run again.
    params: sections of `params.yaml`, as in `study={"data": "markets"}` or `workers=4`.

        api.study("studies/mine.yaml", bars)["paired"]
    """
    from alphaloom.studies.plan import read_plan
    from alphaloom.studies.study import run_study
    from alphaloom.studies.summary import all_tables
    from alphaloom.workers.runner import Runner

    settings = dotted(with_plain_dates(params))
    shared = build_params(settings)
    plan = read_plan(Path(path).expanduser(), shared, settings, only)
    with _folder(cache) as folder, Runner(shared, folder) as runner:
        done = run_study(plan, runner, None if bars is None else panel_of(bars))
        return {"runs": done.runs} | {table.name: table.frame for table in all_tables(done)}


@contextmanager
def _prepared(
    method: MethodLike, bars: Bars, split: SplitLike | None, settings: Mapping[str, Any], more: Sequence[str] = ()
) -> Iterator[tuple[Method, Dataset, Params]]:
    """The method with its settings, its dataset, and the other params, whose `threads` hold within the block."""
    given = method if isinstance(method, str) else _as_object(method)
    kind = method_class(given) if isinstance(given, str) else type(as_method(given, Params()))
    members = settings.get("members")
    rest = {key: value for key, value in settings.items() if key != "members"}
    own, general = _sorted_out(with_plain_dates(rest | ({} if split is None else {"split": split})), kind, more)
    params = build_params(general)
    ready = as_method(given, params).with_settings(own).self_contained(params)
    if idle := [key for key in own if is_under(key, ready.unused_settings())]:
        raise InputError(f"{idle[0]} would have no effect on {ready.name} with its other settings")
    threads = thread_count()
    limit_threads(params.threads or threads)
    try:
        yield ready, dataset_of(panel_of(bars, members, params.data), params), params
    finally:
        limit_threads(threads)


def _as_object(method: object) -> Method:
    if isinstance(method, type):
        raise InputError(f"give an object, as in {method.__name__}(), and not its class")
    if isinstance(method, Method):
        return method
    if not isinstance(method, Estimator):
        raise InputError(f"a method should be a name, a Method or a regressor, not {type(method).__name__}")
    return Regressor(estimator=method)


def _sorted_out(
    settings: Mapping[str, Any], kind: type[Method], more: Sequence[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The method's own settings, and the params, both by dotted key. `horizon` alone is always the label's."""
    own, general = {}, {}
    for key, value in dotted(settings).items():
        if key in LabelParams.model_fields:
            general[f"label.{key}"] = value
        elif is_under(key, [*_OF_ANY_FIT, *more]):
            general[key] = value
        elif setting := kind.setting_for(key):
            own[setting] = value
        elif is_under(key, DataParams.model_fields):
            general[f"data.{key}"] = value
        else:
            known = [*keys_of(kind), *LabelParams.model_fields, *_OF_ANY_FIT]
            raise InputError(f"{kind.name} has no setting {key}{did_you_mean(key, known)}")
    return own, general


@contextmanager
def _folder(cache: PathText | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="alphaloom-") as scratch:
        yield Path(cache or scratch).expanduser()


def _result(fitted: Fit, dataset: Dataset, trials: pd.DataFrame | None = None) -> FitResult:
    signal = fitted.model.score(dataset.panel, slice(None))
    metrics = assess_fit(fitted, dataset, list(dataset.split.windows), signal) | dict(fitted.figures)
    return FitResult(fitted.model, metrics, signal.frame, fitted.curve, trials)
