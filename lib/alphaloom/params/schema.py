"""Every param, with its type, range and default. `params.yaml` says what each one means."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from alphaloom.errors import did_you_mean
from alphaloom.params.backtest import BacktestParams
from alphaloom.params.catalog import METHODS, method_names
from alphaloom.params.data import DataParams
from alphaloom.params.evolve import EvolveParams
from alphaloom.params.kinds import (
    Count,
    DateWindow,
    Day,
    File,
    Section,
    Seed,
    Whole,
)
from alphaloom.params.live import LiveParams
from alphaloom.params.methods import (
    MAX_STOCKS,
    AgentParams,
    BestPractice,
    DiscoverParams,
    ForgeParams,
    GpParams,
    LightgbmParams,
    LoomParams,
    MapleParams,
    MlpParams,
    NeutralLabels,
    QcmParams,
)


class SplitParams(Section):
    train: DateWindow | None = None
    valid: DateWindow | None = None
    test: DateWindow | None = None
    as_of: Day | None = None

    @model_validator(mode="after")
    def _as_of_has_an_effect(self) -> Self:
        if self.as_of and (self.valid or self.test):
            raise ValueError("split.as_of has no effect beside split.valid or split.test")
        return self

    @property
    def moves_with_new_bars(self) -> bool:
        """Whether the end of validation depends on where the bars end."""
        return not (self.valid or self.test or self.as_of)


class LabelParams(Section):
    horizon: Count = 20
    lag: Annotated[Whole, Field(ge=0)] = 1


class TuneParams(Section):
    trials: Annotated[Whole, Field(ge=0, le=10_000)] = 3
    seeds: Annotated[Count, Field(le=100)] = 1
    folds: Count = 1
    batch: Count = 2
    prune: bool = True
    space: dict[str, Any] = Field(
        default={
            "discover": {"pool_size": {"low": 5, "high": 40, "log": True}},
            "maple": {"diversity_weight": {"low": 0.01, "high": 0.5, "log": True}, "extreme_tails": ["both", "top"]},
        }
    )


Budget = Literal["reduced", "long", "full"]


class StudyParams(Section):
    run: tuple[str, ...] = ()
    data: File = Path("markets")
    budget: Budget = "reduced"


def _methods(names: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(names)) < len(names):
        raise ValueError("should name each method once")
    if unknown := [name for name in names if name not in METHODS and name not in method_names()]:
        raise ValueError(f"{unknown[0]} is not a method{did_you_mean(unknown[0], method_names())}")
    return names


class Params(Section):
    """All of `params.yaml`. Any method may have a further section under its name, which it checks itself."""

    model_config = ConfigDict(extra="allow")

    seed: Seed = 0
    threads: Annotated[Count, Field(le=1024)] | None = None
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
    workers: Annotated[Count, Field(le=1024)] | None = None
    cluster: str | None = None
    preset: Literal["default", "paper"] = "default"
    models: Annotated[tuple[str, ...], Field(min_length=1), AfterValidator(_methods)] = ("loom", "alphapareto", "maple")
    data: DataParams = DataParams()
    split: SplitParams = SplitParams()
    label: LabelParams = LabelParams()
    discover: DiscoverParams = DiscoverParams()
    maple: MapleParams = MapleParams()
    loom: LoomParams = LoomParams()
    libraries: NeutralLabels = NeutralLabels()
    alpha158: BestPractice = BestPractice()
    lightgbm: LightgbmParams = LightgbmParams()
    mlp: MlpParams = MlpParams()
    evolve: EvolveParams = EvolveParams()
    gp: GpParams = GpParams()
    alphaqcm: QcmParams = QcmParams()
    alphaforge: ForgeParams = ForgeParams()
    agent: AgentParams = AgentParams()
    tune: TuneParams = TuneParams()
    study: StudyParams = StudyParams()
    backtest: BacktestParams = BacktestParams()
    live: LiveParams = LiveParams()

    @model_validator(mode="after")
    def _further_sections_are_of_methods(self) -> Self:
        for name, section in (self.model_extra or {}).items():
            if name not in method_names():
                fault = InitErrorDetails(type="extra_forbidden", loc=(name,), input=section)
            elif not isinstance(section, dict):
                fault = InitErrorDetails(type="dict_type", loc=(name,), input=section)
            else:
                continue
            raise ValidationError.from_exception_data("Params", [fault])
        return self

    @property
    def files(self) -> dict[str, Path]:
        """The input files that are named, by dotted key."""
        files = {f"data.{key}": path for key, path in self.data.files.items()}
        return files | ({"discover.start_file": self.discover.start_file} if self.discover.start_file else {})


# What a preset chooses for any market. A params.yaml of the first release writes these out, and has no others.
MAIN_PRESETS: dict[str, dict[str, Any]] = {
    "default": {"discover.grammar": "scale_free", "discover.shaping": "gain", "label.lag": 1},
    "paper": {"discover.grammar": "paper", "discover.shaping": "none", "label.lag": 0},
}
_MAX_STOCKS_KEYS = ("maple.max_stocks", "loom.max_stocks", "mlp.max_stocks")
_LEARNING: dict[str, dict[str, Any]] = {
    "default": {
        **dict.fromkeys(_MAX_STOCKS_KEYS, MAX_STOCKS),
        "discover.fusion": "centred",
        "discover.pfs_noise": "returns",
        "discover.ppo.gae_lambda": 1.0,
        "maple.extreme_tails": "both",
    },
    "paper": {
        **dict.fromkeys(_MAX_STOCKS_KEYS, "all"),
        "discover.fusion": "product",
        "discover.pfs_noise": "code",
        "discover.ppo.gae_lambda": 0.95,
        "maple.extreme_tails": "top",
    },
}
_TRADING: dict[str, dict[str, Any]] = {
    "default": {"backtest.strategy": None, "backtest.impact": 1},
    "paper": {"backtest.strategy": "top_k", "backtest.impact": 0},
}
PRESETS = {name: MAIN_PRESETS[name] | _LEARNING[name] | _TRADING[name] for name in MAIN_PRESETS}
PRESET_KEYS = tuple(PRESETS["default"])
