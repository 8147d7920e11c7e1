"""A long or wide panel a period at a time, so that what is worked out on the way stays small."""

_CELLS = 1 << 22


def periods(days: slice, stocks: int) -> list[slice]:
    """The days in consecutive parts, of a few million cells each. No days are one empty part."""
    length = max(1, _CELLS // max(1, stocks))
    return [slice(first, min(first + length, days.stop)) for first in range(days.start, days.stop, length)] or [days]
