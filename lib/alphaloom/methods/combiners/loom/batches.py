"""Batches of rows from many days."""

import math

import numpy as np

from alphaloom.methods.combiners.common.matrix import FeatureMatrix
from alphaloom.params.methods import MaxStocks
from alphaloom.types import Floats


class MixedDays:
    """The labelled rows, shuffled and dealt into batches of `max_stocks`, which the training loop takes for days.

    One day's stocks share that day's luck, so a step on rows from many days is far less noisy.
    """

    def __init__(self, matrix: FeatureMatrix, max_stocks: MaxStocks, seed: int) -> None:
        self._matrix = matrix
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(matrix.rows.known))
        count = len(matrix.days) if max_stocks == "all" else math.ceil(len(rows) / max_stocks)
        self._batches = np.array_split(rows, count)
        self.days = np.arange(count)

    def inputs(self, day: int) -> Floats:
        return self._matrix.values[self._batches[day]]  # in half precision, which torch widens faster

    def labels(self, day: int) -> Floats:
        return self._matrix.rows.targets[self._batches[day]]
