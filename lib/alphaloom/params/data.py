"""The params that name a user's files and say how to read them."""

import codecs
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from alphaloom.params.kinds import Count, File, Positive, Section


def is_field_name(name: str) -> bool:
    """Whether an extra field may be called that."""
    return bool(re.fullmatch(r"[a-z]\w*", name, re.ASCII)) and name not in _TAKEN_NAMES


def _field_name(name: str) -> str:
    if not is_field_name(name.lower()):
        raise ValueError("should be new names of letters, digits and _; map another header to one with data.columns")
    return name.lower()


def _list_as_ratios(fields: Any) -> Any:
    if isinstance(fields, list | tuple) and all(isinstance(name, str) for name in fields):
        return dict.fromkeys(fields, "ratio")
    if not isinstance(fields, Mapping):
        raise ValueError("should give each field's unit, as in {eps: price}, or be a list of ratios, as in [roe]")
    return fields


def _one_or_several(files: Any) -> Any:
    if files is None:
        return ()
    return files if isinstance(files, list | tuple) else (files,)


FieldName = Annotated[str, AfterValidator(_field_name)]
Unit = Literal["price", "shares", "money", "ratio"]
_TAKEN_NAMES = ("date", "symbol", "open", "high", "low", "close", "volume", "vwap", "adj_close", "adj_factor", "factor")


class DataParams(Section):
    path: File | None = None
    members: File | None = None
    learn_from: Literal["members", "all"] = "members"
    benchmark: File | None = None
    sectors: File | None = None
    fundamentals: Annotated[tuple[File, ...], BeforeValidator(_one_or_several)] = ()
    fundamentals_max_age: Annotated[Count, Field(le=36_500)] = 400
    weights: File | None = None
    delistings: File | None = None
    corrections: File | None = None
    suite: File | None = None
    market: Literal["auto", "cn", "us", "jp", "none"] = "auto"
    encoding: str = "utf-8"
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    date_format: str | None = None
    decimal: Literal["point", "comma"] | None = None
    columns: dict[str, str] | tuple[str, ...] = Field(default_factory=dict)
    rows: dict[str, Any] = Field(default_factory=dict)
    stocks_only: bool = True
    fields: Annotated[dict[FieldName, Unit], BeforeValidator(_list_as_ratios)] = Field(default_factory=dict)
    levels: Literal["quoted", "rebased"] = "quoted"
    prices: Literal["auto", "raw", "adjusted"] = "auto"
    factor: Literal["auto", "multiplier", "divisor", "event_multiplier", "event_divisor"] = "auto"
    qlib_volume: Literal["auto", "raw", "adjusted"] = "auto"
    check_adjustment: bool = True
    max_gigabytes: Positive = 16

    @property
    def files(self) -> dict[str, Path]:
        """The files that are named, by their key in this section."""
        single = {key: value for key, value in self if isinstance(value, Path)}
        return single | {f"fundamentals.{number}": path for number, path in enumerate(self.fundamentals)}

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            return codecs.lookup(name).name
        except LookupError:
            raise ValueError("should be a text encoding, such as utf-8 or gbk") from None
