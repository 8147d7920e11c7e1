"""A search space: a tree shaped like the params, whose leaves are ranges or lists of choices."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from alphaloom.errors import InputError

TUNED_SECTIONS = ("discover", "maple")


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool = False


Space = dict[str, Range | list[Any]]


def search_space(tree: Mapping[str, Any], section: str | None = None) -> Space:
    """By dotted key, for one section or for all."""
    leaves = _leaves(tree, "")
    for key in leaves:
        if key.partition(".")[0] not in TUNED_SECTIONS:
            raise InputError(f"tune.space.{key}: only params of {' and '.join(TUNED_SECTIONS)} can be tuned")
    return {key: values for key, values in leaves.items() if section in (None, key.partition(".")[0])}


def _leaves(tree: Mapping[str, Any], prefix: str) -> Space:
    leaves: Space = {}
    for name, node in tree.items():
        key = f"{prefix}{name}"
        if isinstance(node, Mapping) and not node.keys() & {"low", "high"}:
            leaves |= _leaves(node, f"{key}.")
        elif isinstance(node, list) and node:
            leaves[key] = node
        elif node is not None:
            leaves[key] = _range(key, node)
    return leaves


def _range(key: str, node: Any) -> Range:
    try:
        span = Range(**node)
        if not span.low - span.high < 0 or (span.log and span.low <= 0):
            raise TypeError
    except TypeError:
        raise InputError(
            f"tune.space.{key} should be a list of choices, or {{low, high, log}} with low < high (0 < low for log)"
        ) from None
    return span
