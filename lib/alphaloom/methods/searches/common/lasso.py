"""The pool's weights, from its Gram matrix alone."""

import numpy as np

from alphaloom.compute.compiled import kernel
from alphaloom.types import Floats

_TOLERANCE = 1e-10
_MAX_SWEEPS = 20_000


@kernel
def solve_lasso(gram: Floats, target: Floats, l1: float, start: Floats) -> Floats:
    """Minimise `lasso_loss` by coordinate descent."""
    weights = start.copy()
    for _ in range(_MAX_SWEEPS):
        largest_move = 0.0
        for i in range(len(weights)):
            pull = target[i]
            for j in range(len(weights)):
                if j != i:
                    pull -= gram[i, j] * weights[j]
            weight = np.sign(pull) * max(abs(pull) - l1 / 2, 0.0) / gram[i, i]
            largest_move = max(largest_move, abs(weight - weights[i]))
            weights[i] = weight
        if largest_move < _TOLERANCE:
            break
    return weights


def lasso_loss(gram: Floats, target: Floats, l1: float, weights: Floats) -> float:
    """The mean squared error against the z-scored label, less its variance, plus l1 * |weights|."""
    return float(weights @ gram @ weights - 2 * weights @ target + l1 * np.abs(weights).sum())
