"""Every param, with its type, range and default. `params.yaml` says what each one means."""

import codecs
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_validator

from alphaloom.params.kinds import (
    BasisPoints,
    Count,
    DateWindow,
    File,
    NonNegative,
    Positive,
    Section,
    Seed,
    Share,
    Whole,
)
from alphaloom.params.methods import (
    AgentParams,
    BestPractice,
    DiscoverParams,
    ForgeParams,
    GpParams,
    LightgbmParams,
    LoomParams,
    MapleParams,
    MlpParams,
    QcmParams,
)


def _field_name(name: str) -> str:
    if not re.fullmatch(r"[a-z]\w*", name.lower(), re.ASCII) or name.lower() in _TAKEN_NAMES:
        raise ValueError("should be new names of letters, digits and _; map another header to one with data.columns")
    return name.lower()


_TAKEN_NAMES = ("date", "symbol", "open", "high", "low", "close", "volume", "vwap", "adj_close", "adj_factor", "factor")


class DataParams(Section):
    path: File | None = None
    members: File | None = None
    benchmark: File | None = None
    sectors: File | None = None
    market: Literal["auto", "cn", "us", "jp", "none"] = "auto"
    encoding: str = "utf-8"
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None
    columns: dict[str, str] | tuple[str, ...] = Field(default_factory=dict)
    fields: tuple[Annotated[str, AfterValidator(_field_name)], ...] = ()
    qlib_volume: Literal["auto", "raw", "adjusted"] = "auto"
    check_adjustment: bool = True
    max_gigabytes: Positive = 16

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            return codecs.lookup(name).name
        except LookupError:
            raise ValueError("should be a text encoding, such as utf-8 or gbk") from None


class SplitParams(Section):
    train: DateWindow | None = None
    valid: DateWindow | None = None
    test: DateWindow | None = None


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
            "maple": {"diversity_weight": {"low": 0.01, "high": 0.5, "log": True}},
        }
    )


Budget = Literal["reduced", "full"]


class StudyParams(Section):
    run: tuple[str, ...] = ()
    data: File = Path("markets")
    budget: Budget = "reduced"


class BacktestParams(Section):
    strategy: Literal["top_k", "sleeves", "long_short"] = "top_k"
    top_k: Count | None = None
    drop: Annotated[Whole, Field(ge=0)] = 5
    rebalance: Count | Literal["weekly", "monthly"] | None = None
    weighting: Literal["equal", "softmax"] = "equal"
    quantiles: Annotated[Whole, Field(ge=2, le=100)] = 5
    period: DateWindow | None = None
    capital: Annotated[Positive, Field(le=1e15)] = 1e8
    cost_bps: BasisPoints = 15
    min_fee: NonNegative | None = None
    stamp_duty: bool = True
    slippage_bps: BasisPoints = 0
    borrow_bps: Annotated[NonNegative, Field(le=10_000)] = 300
    max_volume_share: Annotated[Share, Field(gt=0)] | None = 0.1
    delist_after: Count = 10
    trials: Annotated[Count, Field(le=10**9)] | None = None

    @property
    def stocks(self) -> int:
        return self.top_k or (5 if self.strategy == "sleeves" else 50)

    @property
    def interval(self) -> int | str:
        return self.rebalance or (5 if self.strategy == "sleeves" else "monthly")


class Params(Section):
    seed: Seed = 0
    threads: Annotated[Count, Field(le=1024)] | None = None
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
    workers: Annotated[Count, Field(le=1024)] | None = None
    cluster: str | None = None
    preset: Literal["default", "paper"] = "default"
    data: DataParams = DataParams()
    split: SplitParams = SplitParams()
    label: LabelParams = LabelParams()
    discover: DiscoverParams = DiscoverParams()
    maple: MapleParams = MapleParams()
    loom: LoomParams = LoomParams()
    alpha158: BestPractice = BestPractice()
    lightgbm: LightgbmParams = LightgbmParams()
    mlp: MlpParams = MlpParams()
    gp: GpParams = GpParams()
    alphaqcm: QcmParams = QcmParams()
    alphaforge: ForgeParams = ForgeParams()
    agent: AgentParams = AgentParams()
    tune: TuneParams = TuneParams()
    study: StudyParams = StudyParams()
    backtest: BacktestParams = BacktestParams()


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {"discover.grammar": "paper", "discover.shaping": "none", "label.lag": 0},
}
