"""Every param, with its type, range and default. `params.yaml` says what each one means."""

import codecs
import re
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _in_order(window: tuple[date, date]) -> tuple[date, date]:
    if window[0] > window[1]:
        raise ValueError("should be [first, last], but it ends before it starts")
    return window


def _field_name(name: str) -> str:
    if not re.fullmatch(r"[a-z]\w*", name.lower(), re.ASCII) or name.lower() in _TAKEN_NAMES:
        raise ValueError("should be new names of letters, digits and _; map another header to one with data.columns")
    return name.lower()


_TAKEN_NAMES = ("date", "symbol", "open", "high", "low", "close", "volume", "vwap", "adj_close", "adj_factor", "factor")
Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Number = Annotated[float, BeforeValidator(_not_a_flag)]
Count = Annotated[Whole, Field(ge=1)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
BasisPoints = Annotated[Number, Field(ge=0, le=1000)]
# Through text, or pydantic would read 20200101 as seconds since 1970.
Day = Annotated[date, BeforeValidator(lambda value: date.fromisoformat(str(value)))]
DateWindow = Annotated[tuple[Day, Day], AfterValidator(_in_order)]
File = Annotated[Path, AfterValidator(Path.expanduser)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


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


class Palette(Section):
    ic: Share = 0.09
    rre: Share = 0.95
    pfs: Share = 0.93
    dh: Share = 0.80


class PpoParams(Section):
    environments: Annotated[Count, Field(le=4096)] = 64
    rollout: Annotated[Whole, Field(ge=16, le=1_000_000)] = 2048
    batch: Annotated[Whole, Field(ge=16)] = 256
    epochs: Count = 8
    learning_rate: Positive = 1e-3
    entropy: NonNegative = 0.01


class DiscoverParams(Section):
    steps: Count = 30_000
    formulas: Count | None = None
    pool_size: Annotated[Count, Field(le=200)] = 10
    start: tuple[str, ...] = ()
    start_file: File | None = None
    grammar: Literal["scale_free", "paper"] = "scale_free"
    encoder: Annotated[str, Field(min_length=1)] = "HuggingFaceTB/SmolLM2-135M-Instruct"
    reward: Literal["pareto", "equal", "ic"] = "pareto"
    shaping: Literal["gain", "none"] = "gain"
    palette: Palette = Palette()
    l1: NonNegative = 0.005
    max_tokens: Annotated[Whole, Field(ge=3, le=40)] = 15
    max_lookback: Annotated[Whole, Field(ge=10, le=1000)] = 100
    ppo: PpoParams = PpoParams()

    @field_validator("palette", mode="before")
    @classmethod
    def _palette_as_list(cls, value: Any) -> Any:
        """The paper writes it as a vector."""
        if isinstance(value, list | tuple) and len(value) == len(Palette.model_fields):
            return dict(zip(Palette.model_fields, value, strict=True))
        return value

    @field_validator("encoder", mode="before")
    @classmethod
    def _null_is_none(cls, value: Any) -> Any:
        return "none" if value is None else value


class MapleParams(Section):
    steps: Count = 1000
    backbone: Literal["transformer", "gru", "lstm", "tcn", "mamba"] = "transformer"
    alphas: Annotated[Count, Field(le=256)] = 24
    horizon: Count = 5
    head: Literal["maple", "attention", "mlp", "block", "linear"] = "maple"
    capacity_scaling: bool = True
    spearman_weight: NonNegative = 1.0
    extreme_weight: NonNegative = 1.0
    diversity_weight: NonNegative = 0.1
    trim: Annotated[Share, Field(le=0.25)] = 0.0
    window: Annotated[Whole, Field(ge=2, le=250)] = 20
    width: Annotated[Count, Field(multiple_of=8, le=1024)] = 64
    dropout: Annotated[Share, Field(le=0.9)] = 0.1
    learning_rate: Positive = 1e-3
    batch: Annotated[Count, Field(le=1024)] = 1
    check_every: Count = 100
    patience: Count = 10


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


class StudyParams(Section):
    run: tuple[str, ...] = ()
    data: File = Path("markets")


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
    tune: TuneParams = TuneParams()
    study: StudyParams = StudyParams()
    backtest: BacktestParams = BacktestParams()


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {"discover.grammar": "paper", "discover.shaping": "none", "label.lag": 0},
}
