"""Fitting a network that learns from windows of bars."""

from collections.abc import Callable
from functools import partial

import numpy as np

from alphaloom.market import Dataset
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.neural.examples import Examples
from alphaloom.methods.neural.model import NeuralModel
from alphaloom.methods.neural.network import Ranker
from alphaloom.methods.neural.training import Lessons, spread_days, train
from alphaloom.params import MapleParams, Params

_SCALER_DAYS = 200


def fit_ranker(
    method: str, network: Callable[[MapleParams], Ranker], dataset: Dataset, params: Params, harness: Harness
) -> Fit:
    return train(
        partial(Examples, settings=params.maple),
        lambda examples: scaled_to(examples, network(params.maple)),
        lambda trained, _: NeuralModel(method, trained, dataset.panel.origin),
        params.maple,
        dataset,
        params,
        harness,
    )


def scaled_to(examples: Lessons, network: Ranker) -> Ranker:
    network.scaler.fit(np.vstack([examples.inputs(day)[:, -1] for day in spread_days(examples, _SCALER_DAYS)]))
    return network
