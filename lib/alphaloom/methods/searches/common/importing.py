"""An AlphaGen pool as one of ours."""

from pathlib import Path

from alphaloom.errors import InputError
from alphaloom.formulas.lists import read_pool
from alphaloom.market.levels import Anchors
from alphaloom.methods import Model, load_model
from alphaloom.methods.formula_model import level_bound
from alphaloom.methods.searches.common.model import PoolModel
from alphaloom.storage.files import read_json


def import_pool(path: Path, anchors: Anchors | None) -> Model:
    """A pool from AlphaGen's file. `anchors` are needed if a formula depends on price levels."""
    if "format_version" in read_json(path, "a pool"):
        return load_model(path)  # already ours, and its levels must not be lost
    named, weights = read_pool(path)
    if not named or len(weights) < len(named):
        raise InputError(f"{path} needs at least one formula, and a weight for each")
    bound = [text for text, formula in named if level_bound([formula])]
    if bound and anchors is None:
        raise InputError(
            f"{bound[0]} depends on price levels, which differ between tools and files. "
            "Give --data with the stocks' whole history, and the pool will keep its levels"
        )
    formulas = tuple(formula for _, formula in named)
    return PoolModel(formulas, tuple(weights[: len(named)]), anchors=anchors if bound else None)
