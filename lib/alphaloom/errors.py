"""The errors and warnings that are meant for users."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user can put right. The command line shows its message and no traceback."""


class NothingLearnt(InputError):
    """A fit that found nothing worth a weight."""


class AlphaloomWarning(UserWarning):
    """A result that was given as asked, but that could mislead."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A hint to append to a message; empty when nothing is close."""
    close = get_close_matches(word, list(known), n=1)
    return f" (did you mean {close[0]}?)" if close else ""


def is_out_of_memory(error: BaseException) -> bool:
    """torch raises a RuntimeError, with one wording for a GPU and others for the CPU."""
    wordings = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc")
    return isinstance(error, MemoryError) or any(wording in str(error) for wording in wordings)


def first_line(error: BaseException) -> str:
    """Another library's error, short enough to quote in ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
