"""Fitting a network that learns from windows of bars."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from alphaloom.market import Dataset
from alphaloom.methods.formula_model import extra_fields
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.neural.examples import Examples
from alphaloom.methods.neural.inputs import FEATURES
from alphaloom.methods.neural.model import NeuralModel
from alphaloom.methods.neural.network import Ranker
from alphaloom.methods.neural.training import Lessons, spread_days, train
from alphaloom.params import MapleParams, Params
from alphaloom.runtime.console import say

_SCALER_DAYS = 200


def fit_ranker(
    method: str,
    network: Callable[[MapleParams], Ranker],
    dataset: Dataset,
    params: Params,
    harness: Harness,
    lessons: Callable[[Dataset, str], Lessons] | None = None,
    sectors: Mapping[str, str] | None = None,
) -> Fit:
    def build(examples: Lessons) -> Ranker:
        built, days = network(params.maple), spread_days(examples, _SCALER_DAYS)
        built.scaler.fit(np.vstack([examples.inputs(day)[:, -1, : len(FEATURES)] for day in days]))
        return built

    def as_model(trained: Ranker, _: Lessons) -> NeuralModel:
        return NeuralModel(method, trained, dataset.panel.origin, sectors or {})

    if unread := extra_fields(dataset.panel):
        say(f"{method} learns from the bars alone, and doesn't read {', '.join(map(str, unread))} of data.fields.")
    lessons = lessons or partial(Examples, settings=params.maple, sectors=sectors)
    return train(lessons, build, as_model, params.maple, dataset, params, harness)
