"""What a service must offer."""

from collections.abc import Callable
from datetime import date
from importlib import import_module
from typing import Any, Protocol, TypeVar

import pandas as pd

from alphaloom.runtime.errors import InputError, first_line

Reply = TypeVar("Reply")

ATTEMPTS, FIRST_WAIT = 4, 2.0


class Unavailable(InputError):
    """The service failed, however often it was asked."""


class Service(Protocol):
    def bars(self, symbol: str, first: date, last: date) -> pd.DataFrame:
        """In our columns, with ISO dates. Empty if the service has none."""

    def close(self) -> None: ...


def optional(package: str) -> Any:
    try:
        return import_module(package)
    except ImportError:
        raise InputError(f"downloading needs {package}: install Alphaloom with its `download` extra") from None


def patiently(request: Callable[[], Reply]) -> Reply:
    """Tries again after 2, 4 and 8 seconds."""
    tenacity = optional("tenacity")
    retrying = tenacity.Retrying(
        stop=tenacity.stop_after_attempt(ATTEMPTS), wait=tenacity.wait_exponential(multiplier=FIRST_WAIT), reraise=True
    )
    try:
        return retrying(request)
    except Exception as error:  # each library and its transport raise their own kinds
        raise Unavailable(first_line(error)) from error
