"""A search space: a tree shaped like the params, whose leaves are ranges or lists of choices."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from alphaloom.errors import InputError
from alphaloom.params.catalog import is_of_a_method


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`, drawn evenly in their logarithm if `log` is set."""

    low: float
    high: float
    log: bool = False


Space = dict[str, Range | list[Any]]


def search_space(tree: Mapping[str, Any]) -> Space:
    """The ranges and lists of choices, by dotted key."""
    leaves = _leaves(tree, "")
    if others := [key for key in leaves if not is_of_a_method(key)]:
        raise InputError(f"tune.space.{others[0]}: only params of a method can be tuned")
    return leaves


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
