"""The kinds of value that params have, with their ranges."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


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
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
BasisPoints = Annotated[Number, Field(ge=0, le=1000)]
# Through text, or pydantic would read 20200101 as seconds since 1970.
Day = Annotated[date, BeforeValidator(lambda value: date.fromisoformat(str(value)))]
DateWindow = Annotated[tuple[Day, Day], AfterValidator(_in_order)]
File = Annotated[Path, AfterValidator(Path.expanduser)]


class Section(BaseModel):
    """Settings that are checked when they are made, and can't change."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True, serialize_by_alias=True
    )
