"""A study's YAML file, checked and laid out as a list of runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from alphaloom.errors import InputError, did_you_mean
from alphaloom.methods import Method, as_method
from alphaloom.params import BacktestParams, DataParams, Params, SplitParams, build_params, with_overrides
from alphaloom.params.backtest import READ_BY
from alphaloom.params.catalog import is_of_a_method
from alphaloom.params.keys import is_under
from alphaloom.params.kinds import Section, Seed
from alphaloom.params.loading import checked, dotted, require_preset_effect
from alphaloom.params.schema import PRESET_KEYS, Budget
from alphaloom.params.yaml_text import parse_yaml
from alphaloom.studies.walk_forward import WalkForward

Overrides = dict[str, Any]
AXES = ("method", "universe", "fold", "seed")
_DEMO = {"data": DataParams().model_dump(), "split": SplitParams().model_dump()}
_SHARED_BY_METHODS = ("data", "split", "seed", "backtest")


class MethodSpec(Section):
    """One of a study's methods: which method it is, if not that of its name, and its own params."""

    method: str | None = None
    set: Overrides = Field(default_factory=dict)


Methods = Annotated[
    dict[str, MethodSpec | None],
    BeforeValidator(lambda value: dict.fromkeys(map(str, value)) if isinstance(value, list) else value),
]


class Additions(Section):
    """What one budget adds to a study's `methods` and `set`. Its `seeds` replace the study's."""

    methods: Methods = Field(default_factory=dict)
    seeds: list[Seed] = Field(default_factory=list)
    set: Overrides = Field(default_factory=dict)


class StudyFile(Section):
    """A study's YAML, as it is written."""

    methods: Annotated[Methods, Field(min_length=1)]
    budgets: dict[Budget, Additions] = Field(default_factory=dict)
    universes: Annotated[dict[str, Overrides | None], Field(min_length=1)] = Field(default={"project": None})
    walk_forward: WalkForward | None = None
    seeds: Annotated[list[Seed], Field(min_length=1)] = Field(default=[0])
    set: Overrides = Field(default_factory=dict)
    baseline: str | None = None

    def as_asked(self, budget: Budget, demo: bool) -> Self:
        more = self.budgets.get(budget, Additions())
        shared = dotted(self.set) | dotted(more.set)
        changes: dict[str, Any] = {
            "methods": self.methods | more.methods,
            "seeds": more.seeds or self.seeds,
            "set": shared,
        }
        if demo:
            undated = {key: value for key, value in shared.items() if key.partition(".")[0] not in ("data", "split")}
            changes |= {"universes": {"demo": _DEMO}, "walk_forward": None, "set": undated}
        return self.model_copy(update=changes)


@dataclass(frozen=True)
class StudyRun:
    """One cell of a study's grid."""

    method: str
    universe: str
    fold: str
    seed: int
    fits: Method  # the method behind the study's name for it
    params: Params
    split: SplitParams

    def __str__(self) -> str:
        return f"{self.method}, {self.universe}, {self.fold}, seed {self.seed}"


@dataclass(frozen=True)
class Plan:
    """A study's runs. `universes` hold the params that all methods on one share: its data, label and backtest.

    `trials` counts the whole study's methods, and `only` says whether `runs` are just a choice of its runs.
    """

    runs: list[StudyRun]
    universes: dict[str, Params]
    baseline: str
    trials: int
    only: bool


def read_plan(path: Path, params: Params, settings: Overrides, only: Sequence[str] = (), demo: bool = False) -> Plan:
    """Read and check a study's file.

    Params come, from weakest to strongest, from `params`, the study's `set`, a universe's, `settings`, and a method's.
    """
    content = _read(path)
    if isinstance(content, dict) and "extends" in content:
        base = _read(path.parent / f"{content.pop('extends')}.yaml")
        content = _merged(base, content) | {key: content[key] for key in ("methods", "universes") if key in content}
    try:
        study = checked(StudyFile, content).as_asked(params.study.budget, demo)
        universes = {
            name: _overridden(params, _rooted(dotted(study.set) | dotted(own or {}), params) | settings)
            for name, own in study.universes.items()
        }
        for shared in universes.values():
            require_preset_effect(shared)
        runs = list(_runs(study, universes))
        _require_effect(dotted(settings), study, runs)
        baseline = study.baseline or next(iter(study.methods))
        if baseline not in study.methods:
            raise InputError(
                f"the baseline {baseline} is not one of its methods{did_you_mean(baseline, study.methods)}"
            )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    chosen = _selected(runs, only)
    used = {run.universe: universes[run.universe] for run in chosen}
    return Plan(chosen, used, baseline, trials=len(study.methods), only=len(chosen) < len(runs))


def _overridden(params: Params, overrides: Overrides) -> Params:
    """A copy of the params with these keys changed.

    A preset among them beats what the params had written, and a strategy drops the settings of other strategies.
    """
    reset: Overrides = dict.fromkeys(PRESET_KEYS) if "preset" in overrides else {}
    if strategy := overrides.get("backtest.strategy"):
        unread = [name for name, strategies in READ_BY.items() if strategy not in strategies]
        reset |= {f"backtest.{name}": BacktestParams.model_fields[name].default for name in unread}
    return with_overrides(params, reset | overrides)


def _require_effect(settings: Overrides, study: StudyFile, runs: Sequence[StudyRun]) -> None:
    """Refuse a `--set` that no run would read."""
    unread = ["seed", "tune", "study.run", "backtest.period", *(["split"] if study.walk_forward else [])]
    for key in settings:
        is_read = any(run.fits.reads(key) for run in runs)
        if is_under(key, unread) or (is_of_a_method(key) and not is_read):
            raise InputError(f"--set {key} would have no effect: none of the study's runs reads it")


def _read(path: Path) -> Any:
    if not path.is_file():
        known = [file.stem for file in sorted(path.parent.glob("*.yaml"))]
        raise InputError(f"there is no {path}; the studies are {', '.join(known) or 'none'}")
    return parse_yaml(path.read_bytes(), str(path))


def _merged(base: Any, own: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(own, dict)):
        return own
    return base | {key: _merged(base.get(key), value) for key, value in own.items()}


def _runs(study: StudyFile, universes: Mapping[str, Params]) -> Iterator[StudyRun]:
    for (universe, shared), (name, spec) in product(universes.items(), study.methods.items()):
        spec = spec or MethodSpec()
        for key in dotted(spec.set):
            if key.partition(".")[0] in _SHARED_BY_METHODS and key != "data.learn_from":
                raise InputError(f"the method {name} sets {key}, which must be the same for all: move it to a universe")
        params = _overridden(shared, dotted(spec.set))
        method = as_method(spec.method or name, params)
        for key in dotted(spec.set):
            if is_of_a_method(key) and not method.reads(key):
                raise InputError(f"the method {name} sets {key}, which {method.name} doesn't read")
        folds = study.walk_forward.splits() if study.walk_forward else {"fixed": shared.split}
        for (fold, split), seed in product(folds.items(), dict.fromkeys(study.seeds)):
            yield StudyRun(name, universe, fold, seed, method, params.model_copy(update={"seed": seed}), split)


def _rooted(overrides: Overrides, params: Params) -> Overrides:
    """A universe that names its own bars takes none of the project's other data files."""
    own = build_params({key: value for key, value in overrides.items() if is_under(key, ["data"])}).data
    inherited = [f"data.{key.partition('.')[0]}" for key in params.data.files]  # a list's files are `key.N`
    files = dict.fromkeys(inherited) if "data.path" in overrides else {}
    named: Overrides = {f"data.{key}": params.study.data / path for key, path in own.files.items() if "." not in key}
    if own.fundamentals:
        named["data.fundamentals"] = [params.study.data / path for path in own.fundamentals]
    return files | overrides | named


def _selected(runs: list[StudyRun], only: Sequence[str]) -> list[StudyRun]:
    wanted: dict[str, list[str]] = {}
    for choice in only:
        axis, _, values = choice.partition("=")
        if axis not in AXES:
            raise InputError(f"--only takes AXIS=VALUE, where the axes are {', '.join(AXES)}; not {choice}")
        known = dict.fromkeys(str(getattr(run, axis)) for run in runs)
        for value in values.split(","):
            if value not in known:
                raise InputError(f"the study has no {axis} {value}; it has {', '.join(known)}")
            wanted.setdefault(axis, []).append(value)
    return [run for run in runs if all(str(getattr(run, axis)) in values for axis, values in wanted.items())]
