"""A project's daily job: its journal, and the live model that belongs to its params."""

import logging

import numpy as np
import pandas as pd

from alphaloom.errors import InputError
from alphaloom.live.expectation import Expectation
from alphaloom.live.journal import Journal
from alphaloom.live.versions import Source, Version
from alphaloom.market import Panel
from alphaloom.params import Params
from alphaloom.project import layout, models
from alphaloom.project.placeholders import is_written
from alphaloom.project.provenance import content_of
from alphaloom.storage.files import read_csv

logger = logging.getLogger(__name__)

JOURNAL = Journal(layout.JOURNAL)


def require_project(command: str) -> None:
    if not layout.PARAMS.is_file():
        raise InputError(f"`alphaloom {command}` runs in a project, and there is no {layout.PARAMS} here")


def chosen_source(params: Params) -> Source:
    """The research model that the live one is refitted from."""
    files = models.chosen_model(params)
    if not is_written(files.model):
        raise InputError(f"{files.model} holds no model: run `alphaloom {files.stage}` first, or `dvc repro`")
    return Source(files.name, files.model, str(content_of(files.model)), models.validation_skill(files))


def live_version(params: Params) -> Version:
    """The live model, unless another research model has been chosen or fitted since it was made."""
    live = Version.open(layout.LIVE_MODEL)
    if params.live.model or models.fitted_models(params):  # a machine that only trades may lack them
        source = chosen_source(params)
        if source.checksum != live.card.source:
            raise InputError(f"{layout.LIVE_MODEL} wasn't made from the present {source.name}: run `alphaloom live`")
    return live


def version_for(live: Version, today: np.datetime64, params: Params) -> Version:
    """The live model or, for a day that it knows the future of, the version of that time if there is one."""
    if live.card.age(today) >= 0:
        if live.card.is_due(today, params.live.refit):
            logger.warning(f"The model's {params.live.refit} refit is due: run `alphaloom live`.")
        return live
    earlier = JOURNAL.versions.newest(live.card.source, today)
    if earlier and earlier.card.age(today) <= params.live.max_age:
        return earlier
    logger.warning(f"No version of the model is of {today}. To make one, run `alphaloom live --until {today}`.")
    return live


def journal_list(panel: Panel, ranking: pd.DataFrame) -> None:
    """Record the live model's ranked list. One that was made with hindsight would hide the day's real one."""
    card = Version.open(layout.LIVE_MODEL).card
    if card.age(np.datetime64(ranking["date"][0], "D")) >= 0:
        JOURNAL.append(card, panel, ranking)


def walk_forward(params: Params) -> Expectation | None:
    """What the study that `live.study` names found for the live model's method."""
    if params.live.study is None:
        return None
    name, _, universe = params.live.study.partition("/")
    card = Version.open(layout.LIVE_MODEL).card
    method = models.model_named(card.name, params).method
    path = layout.STUDY_TABLES / name / "runs.csv"
    columns = ["method", "universe", "fold", "test_ic", "test_icir"]
    runs = read_csv(
        path, f"the runs of `alphaloom study {name}`", usecols=columns, dtype=dict.fromkeys(columns[:3], str)
    )
    runs = runs[runs["method"] == method].dropna()
    universes = list(runs["universe"].unique())
    if universes and (universe not in universes if universe else len(universes) > 1):
        raise InputError(f"live.study should be one of {', '.join(f'{name}/{one}' for one in universes)}")
    runs = runs[runs["universe"] == universe] if universe else runs
    if runs["fold"].nunique() < 2:
        raise InputError(f"live.study: {path} has no walk-forward of {method}, with two folds or more")
    return Expectation.of_folds(runs, card.label, f"the study {params.live.study}")
