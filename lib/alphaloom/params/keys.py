"""Dotted keys, such as `discover.ppo.epochs`."""

from collections.abc import Iterable, Iterator

from alphaloom.params.kinds import Section


def is_under(key: str, branches: Iterable[str]) -> bool:
    """Whether a dotted key is one of these, or lies within one."""
    return any(f"{key}.".startswith(f"{branch}.") for branch in branches)


def keys_of(section: type[Section]) -> Iterator[str]:
    """The dotted key of each of a section's values."""
    for name, field in section.model_fields.items():
        key, kind = field.alias or name, field.annotation
        if isinstance(kind, type) and issubclass(kind, Section):
            yield from (f"{key}.{inner}" for inner in keys_of(kind))
        else:
            yield key
