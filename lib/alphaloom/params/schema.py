"""Every param, with its type, range and default. `params.yaml` says what each one means."""

import codecs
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


Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Number = Annotated[float, BeforeValidator(_not_a_flag)]
Count = Annotated[Whole, Field(ge=1)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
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


class Params(Section):
    seed: Annotated[Whole, Field(ge=0, lt=2**32)] = 0
    threads: Annotated[Count, Field(le=1024)] | None = None
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
    preset: Literal["default", "paper"] = "default"
    data: DataParams = DataParams()
    split: SplitParams = SplitParams()
    label: LabelParams = LabelParams()
    discover: DiscoverParams = DiscoverParams()


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {"discover.grammar": "paper", "discover.shaping": "none", "label.lag": 0},
}
