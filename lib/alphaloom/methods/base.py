"""The contract of a method: what it is given, what it must do, and what it gives back."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal, Self

import pandas as pd

from alphaloom.errors import InputError, did_you_mean
from alphaloom.market import Dataset
from alphaloom.methods.checkpoints import Checkpoints
from alphaloom.methods.model import Model
from alphaloom.methods.storage import Choices, SavedModel
from alphaloom.params import Params
from alphaloom.params.catalog import DEFINED, METHODS, is_of_a_method
from alphaloom.params.keys import is_under, keys_of
from alphaloom.params.kinds import Section
from alphaloom.params.loading import checked, dotted, nested


@dataclass(frozen=True)
class Run:
    """The circumstances of one fit, as against the method's settings. `encoder_cache` is what `embed` wrote."""

    seed: int = 0
    device: str = "auto"
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    encoder_cache: Path | None = None

    def part(self, name: str) -> "Run":
        """The run of a further step of the same fit, with a checkpoint of its own."""
        return Run(self.seed, self.device, self.checkpoints.child(name), self.encoder_cache)


@dataclass(frozen=True)
class Fit:
    """A fitted model, and how it came about.

    `chosen` is what validation chose, such as a penalty: all that `Method.refit` needs besides the model. `curve` has a
    row for each check on validation, and `figures` describe the run. Only `timings` vary between repeats. If `model`
    was refitted through validation, `before_refit` is the one that validation chose.
    """

    model: Model
    chosen: Choices = field(default_factory=dict)
    curve: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["step", "valid_ic"]))
    figures: Mapping[str, Choices] = field(default_factory=dict)
    timings: Mapping[str, float] = field(default_factory=dict)
    before_refit: Model | None = None

    def judged_on(self, split: str) -> Model:
        """The model to judge on `train`, `valid` or `test`: never one that has learnt from validation days on those."""
        return self.before_refit if self.before_refit and split != "test" else self.model


class Method(Section):  # type: ignore[explicit-any]  # pydantic's own __init__
    """A way to learn scores from bars. Its fields are its settings, which are checked and can't change.

    A subclass sets `name` and writes `fit`. With `load` its models can be opened from disk, and with `refit` they can
    learn from newer bars. Call `api.fit` rather than these: it hides the test days, and records what the model saw.
    """

    name: ClassVar[str]
    # A section of the params, besides its own, from which it takes the settings that it has.
    shared_section: ClassVar[str | None] = None
    # What tuning maximises.
    objective: ClassVar[Literal["valid_ic", "valid_sharpe"]] = "valid_ic"
    # Whether a cluster should reserve a GPU for it.
    uses_gpu: ClassVar[bool] = False
    # Whether its fit depends on the seed. If not, a study's seeds share one fit.
    uses_seed: ClassVar[bool] = True

    @abstractmethod
    def fit(self, dataset: Dataset, run: Run) -> Fit:
        """Learn from the dataset's `train` days, and make any choices on its `valid` days. It ends with those."""

    def refit(self, model: Model, dataset: Dataset, run: Run) -> Model:
        """Learn again from `train`, the dataset's only split, keeping the model's formulas and `provenance.chosen`."""
        raise InputError(f"the method {self.name} has no `refit`, so fit it again instead")

    def load(self, saved: SavedModel, device: str) -> Model:
        """The model again, from what its `config` and `files` gave."""
        raise InputError(f"the method {self.name} has no `load`, so {saved.path} can't be opened")

    @property
    def file_name(self) -> str:
        """What its model's file or folder is called among a fit's other results."""
        return self.name

    @property
    def budget(self) -> int | None:
        """The last `step` of a whole fit's curve, if it reports progress by which a trial can be pruned."""
        return None

    def self_contained(self, params: Params) -> Self:
        """A copy that holds what its settings' files hold, so that it can go to a worker that lacks them."""
        return self

    def fingerprint(self) -> object:
        """Whatever its result depends on besides its settings, its code and the data, for the key of a cached fit."""
        return None

    def unused_settings(self) -> list[str]:
        """Those of its settings that the others leave without effect."""
        return []

    @classmethod
    def of(cls, settings: Mapping[str, object]) -> Self:
        """The method with these settings, or an `InputError` that names the one at fault."""
        if unknown := [key for key in dotted(settings) if not cls.has_setting(key)]:
            raise InputError(f"{cls.name} has no setting {unknown[0]}{did_you_mean(unknown[0], keys_of(cls))}")
        try:
            return checked(cls, settings)
        except InputError as error:
            raise InputError(f"{cls.name}: {error}") from error

    @classmethod
    def from_params(cls, params: Params) -> Self:
        """The method as the params set it: its defaults, under what is changed in shared sections, under its own."""
        changed = dotted(params.model_dump(exclude_defaults=True))
        changed = {key: value for key, value in changed.items() if is_of_a_method(key)}
        shared = {path: value for key, value in changed.items() if (path := cls.setting_for(key))}
        own = {key.partition(".")[2]: value for key, value in changed.items() if key.startswith(f"{cls.name}.")}
        return cls.of(nested(shared | own))

    def with_settings(self, settings: Mapping[str, object]) -> Self:
        """A checked copy with these settings changed. A key may be dotted, as in `ppo.epochs`."""
        return self.of(nested(settings, self.model_dump()))

    @classmethod
    def setting_for(cls, key: str) -> str | None:
        """The setting that a dotted key of the params stands for, if the method has one."""
        section, _, rest = key.partition(".")
        path = rest if section in (cls.name, cls.shared_section) else key
        return path if cls.has_setting(path) else None

    @classmethod
    def has_setting(cls, key: str) -> bool:
        """Whether a dotted key names one of its settings, a group of them, or a part of one."""
        return any(is_under(key, [own]) or is_under(own, [key]) for own in keys_of(cls))

    def reads(self, key: str) -> bool:
        """Whether a dotted key of the params can change this method's fit."""
        path = self.setting_for(key)
        return path is not None and not is_under(path, self.unused_settings())

    @classmethod
    def sections(cls) -> Iterator[str]:
        """The sections of the params that it takes settings from."""
        yield from dict.fromkeys(filter(None, [cls.name, cls.shared_section]))
        yield from (name for name in cls.model_fields if name in Params.model_fields)

    @classmethod
    def __pydantic_init_subclass__(cls, **options: object) -> None:
        name = vars(cls).get("name")
        if name is None or METHODS.get(name) == f"{cls.__module__}:{cls.__name__}":
            return
        if name in METHODS or name in Params.model_fields or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise InputError(f"{cls.__name__}.name should be a new name of small letters, digits and _, not {name!r}")
        DEFINED[name] = cls
