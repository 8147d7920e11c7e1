"""YAML text as plain values, within limits that no params or study file comes near."""

from typing import Any

from ruamel.yaml import YAML, MappingNode, SequenceNode, YAMLError

from alphaloom.errors import InputError

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 30


def parse_yaml(text: str | bytes, source: str) -> Any:
    """`source` names the text in messages."""
    if len(text) > MAX_BYTES:
        raise InputError(f"{source} is longer than {MAX_BYTES:,} bytes")
    try:
        excess = _excess(YAML(typ="safe", pure=True).compose(text))
        if not excess:
            return YAML(typ="safe").load(text)
    except RecursionError:
        excess = f"is nested more than {MAX_DEPTH} deep"
    except (YAMLError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or error
        raise InputError(f"{source} is not valid YAML{where}: {' '.join(str(problem).split())}") from error
    raise InputError(f"{source} {excess}")


def _excess(root: Any) -> str | None:
    """Walk the nodes as they would be with each anchor written out, and stop at the first limit passed."""
    waiting = [(root, 0)]
    count = 0
    while waiting:
        node, depth = waiting.pop()
        if depth > MAX_DEPTH:
            return f"is nested more than {MAX_DEPTH} deep, or has an anchor that holds itself"
        children = node.value if isinstance(node, SequenceNode) else []
        if isinstance(node, MappingNode):
            children = [part for pair in node.value for part in pair]
        count += len(children)
        if count > MAX_VALUES:
            return f"has more than {MAX_VALUES:,} values once its anchors are written out"
        waiting += [(child, depth + 1) for child in children]
    return None
