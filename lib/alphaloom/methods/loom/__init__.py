"""Loom: a search in AlphaPareto's grammar fills a zoo of formulas, and MAPLE's head combines them."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from alphaloom.formulas import Formula
from alphaloom.market import Dataset
from alphaloom.methods.formula_model import extra_fields, inputs_of
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.loom.network import Weaver
from alphaloom.methods.loom.zoo import build_zoo
from alphaloom.methods.neural.training import train
from alphaloom.methods.pool import Mine
from alphaloom.methods.registry import method_module
from alphaloom.methods.table.model import TableModel
from alphaloom.methods.table.table import Rows, Table
from alphaloom.params import Params, with_overrides
from alphaloom.params.methods import LoomParams
from alphaloom.runtime.errors import InputError


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    settings = params.loom
    own, found = _discover(dataset, params, harness)
    founders = [*own, *inputs_of(settings.libraries, dataset.panel), *extra_fields(dataset.panel)]
    if not (founders or found):
        remedy = "raise discover.steps" if settings.zoo else "raise loom.zoo above 0"
        raise InputError(f"loom has no formula to combine: {remedy}, or name some in loom.libraries or discover.start")
    zoo = build_zoo(founders, found, Rows(dataset, "train", settings.labels), settings)
    if not zoo:
        raise InputError("no formula covers enough of split.train: give it more days, or raise loom.zoo")
    trained = train(
        partial(Table.of, zoo, settings.labels),
        lambda table: Weaver(table.moments.ridge(settings.ridge), settings),
        partial(TableModel.explained, "loom", dataset),
        settings,
        dataset,
        params,
        harness.later_part("head"),
    )
    return replace(trained, figures={"search": {"formulas": len(found), "zoo_size": len(zoo)}} | trained.figures)


def load(folder: Path, config: dict[str, Any], device: str) -> Weaver:
    return Weaver(np.zeros(len(config["exprs"]), np.float32), LoomParams(**config["settings"])).restored(folder, device)


def _discover(dataset: Dataset, params: Params, harness: Harness) -> tuple[list[Formula], list[Formula]]:
    """The user's own formulas, and all the usable ones that the search wrote."""
    params = with_overrides(params, {"discover.labels": params.loom.labels})
    with Mine(dataset, params) as mine:
        if params.loom.zoo:
            method_module(params.loom.search).explore(mine, params, harness)
        return mine.pool.pinned, mine.pool.usable
