"""Which params each method reads, so that one given in vain can be refused."""

from collections.abc import Iterable

from alphaloom.methods.registry import METHODS
from alphaloom.params import Params

_REWARD = ("discover.encoder", "discover.reward", "discover.shaping", "discover.palette")
_POLICY = (*_REWARD, "discover.ppo")
_LOSS = ("maple.spearman_weight", "maple.extreme_weight", "maple.diversity_weight")
_HEAD = ("maple.head", "maple.capacity_scaling", *_LOSS)
_MAPLES_OWN = ("maple.backbone", "maple.alphas", *_HEAD)
# What a method leaves unread in the sections that it shares with others.
_UNREAD = {
    "alphagen": _REWARD,
    **dict.fromkeys(("random", "gp", "alphaqcm", "alphaforge", "alphaagent", "rdagent"), _POLICY),
    "one_alpha": ("maple.alphas", *_HEAD),
    "seed_ensemble": _HEAD,
    **dict.fromkeys(("ranklstm", "master", "fingat", "alphamix", "tips"), _MAPLES_OWN),
    "stockmixer": _MAPLES_OWN,
}


def method_reads(method: str, key: str, params: Params) -> bool:
    """Whether a dotted key of a method's section can change this method's fit."""
    unread = _UNREAD.get(method, ())
    if method == "loom":  # it has these two of its own
        unread = ("discover.labels", "discover.refit", *(_POLICY if params.loom.search == "random" else ()))
    return is_under(key, METHODS[method].sections) and not is_under(key, unread)


def is_of_a_method(key: str) -> bool:
    return any(is_under(key, method.sections) for method in METHODS.values())


def is_under(key: str, branches: Iterable[str]) -> bool:
    """Whether a dotted key is one of these, or lies within one."""
    return any(f"{key}.".startswith(f"{branch}.") for branch in branches)
