"""The methods by name, and where the class of each is. It imports none of them, so params load quickly."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

ENTRY_POINT_GROUP = "alphaloom.methods"
METHODS = {
    "loom": "alphaloom.methods.combiners.loom.method:Loom",
    "libraries": "alphaloom.methods.combiners.libraries:Libraries",
    "alpha158": "alphaloom.methods.combiners.alpha158:Alpha158",
    "lightgbm": "alphaloom.methods.combiners.lightgbm:LightGbm",
    "mlp": "alphaloom.methods.combiners.mlp:Mlp",
    "alphapareto": "alphaloom.methods.searches.alphapareto.method:AlphaPareto",
    "evolve": "alphaloom.methods.searches.evolve.method:Evolve",
    "random": "alphaloom.methods.searches.random:RandomSearch",
    "gp": "alphaloom.methods.searches.gp:GeneticProgramming",
    "alphagen": "alphaloom.methods.searches.alphagen:AlphaGen",
    "alphaqcm": "alphaloom.methods.searches.alphaqcm.method:AlphaQcm",
    "alphaforge": "alphaloom.methods.searches.alphaforge.method:AlphaForge",
    "alphaagent": "alphaloom.methods.searches.alphaagent:AlphaAgent",
    "rdagent": "alphaloom.methods.searches.rdagent:RdAgent",
    "maple": "alphaloom.methods.networks.maple.method:Maple",
    "one_alpha": "alphaloom.methods.networks.one_alpha:OneAlpha",
    "seed_ensemble": "alphaloom.methods.networks.seed_ensemble:SeedEnsemble",
    "ranklstm": "alphaloom.methods.networks.ranklstm:RankLstm",
    "master": "alphaloom.methods.networks.master:Master",
    "stockmixer": "alphaloom.methods.networks.stockmixer:StockMixer",
    "fingat": "alphaloom.methods.networks.fingat:FinGat",
    "alphamix": "alphaloom.methods.networks.alphamix:AlphaMix",
    "tips": "alphaloom.methods.networks.tips:Tips",
    "ci_sthpan": "alphaloom.methods.networks.ci_sthpan:CiSthpan",
    "mera": "alphaloom.methods.networks.mera:Mera",
    "dhmoe": "alphaloom.methods.networks.dhmoe:Dhmoe",
}
# Each subclass of `Method` that has a name enters itself here, so that one written in a notebook can be found.
DEFINED: dict[str, type] = {}


@cache
def installed_methods() -> dict[str, EntryPoint]:
    """Those of other packages, and ours, which win a clash of names."""
    ours = {name: EntryPoint(name, place, ENTRY_POINT_GROUP) for name, place in METHODS.items()}
    return ours | {entry.name: entry for entry in entry_points(group=ENTRY_POINT_GROUP) if entry.name not in ours}


def method_names() -> list[str]:
    """Ours, those of installed packages, and those that this process has defined."""
    return list(dict.fromkeys([*installed_methods(), *DEFINED]))


def is_of_a_method(key: str) -> bool:
    """Whether a dotted key of the params lies in a method's own section, or in one that methods share."""
    section = key.partition(".")[0]
    return section in ("discover", "agent", *METHODS) or section in method_names()
