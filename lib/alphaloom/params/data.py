"""The params that name a user's files and say how to read them."""

import codecs
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_validator

from alphaloom.params.kinds import File, Positive, Section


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
    fields: tuple[Annotated[str, AfterValidator(_field_name)], ...] = ()
    prices: Literal["auto", "raw", "adjusted"] = "auto"
    factor: Literal["auto", "multiplier", "divisor", "event_multiplier", "event_divisor"] = "auto"
    qlib_volume: Literal["auto", "raw", "adjusted"] = "auto"
    check_adjustment: bool = True
    max_gigabytes: Positive = 16

    @property
    def files(self) -> dict[str, Path]:
        """The files that are named, by their key in this section."""
        return {key: value for key, value in self if isinstance(value, Path)}

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            return codecs.lookup(name).name
        except LookupError:
            raise ValueError("should be a text encoding, such as utf-8 or gbk") from None
