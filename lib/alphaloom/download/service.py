"""What a service must offer, and what their clients share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from importlib import import_module
from typing import Any, Protocol, TypeVar

import pandas as pd

from alphaloom.errors import InputError, first_line

Reply = TypeVar("Reply")

ATTEMPTS = 4
FIRST_WAIT = 2.0


class Unavailable(InputError):
    """The service failed, however often it was asked."""


class Service(Protocol):
    def bars(self, symbol: str, first: date, last: date) -> pd.DataFrame:
        """A stock's bars in our columns, with ISO dates. Empty if the service has none."""

    def close(self) -> None: ...


def optional(package: str) -> Any:
    """A package of the `download` extra."""
    try:
        return import_module(package)
    except ImportError:
        raise InputError(f"downloading needs {package}: install Alphaloom with its `download` extra") from None


@contextmanager
def wrapped(owner: Any, name: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    """Send a client library's calls of one of its functions through `wrapper`, which gets that function first."""
    original = getattr(owner, name)
    setattr(owner, name, lambda *arguments, **options: wrapper(original, *arguments, **options))
    try:
        yield
    finally:
        setattr(owner, name, original)


def patiently(request: Callable[[], Reply]) -> Reply:
    """The reply to a request, which is tried again after 2, 4 and 8 seconds."""
    tenacity = optional("tenacity")
    retrying = tenacity.Retrying(
        stop=tenacity.stop_after_attempt(ATTEMPTS), wait=tenacity.wait_exponential(multiplier=FIRST_WAIT), reraise=True
    )
    try:
        return retrying(request)
    except Exception as error:  # each library and its transport raise their own kinds
        raise Unavailable(first_line(error)) from error
