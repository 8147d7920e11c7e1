"""Markets and targets for an evolution."""

from dataclasses import replace
from functools import cache

import numpy as np

from alphaloom.formulas import evaluate, parse
from alphaloom.market.cross_section import rank, zscore
from alphaloom.sources.demo import demo_bars
from tests.builders import dataset_from


@cache
def market(stocks=150, days=600):
    """It has sectors and an extra field, and nothing predicts its returns."""
    bars = demo_bars(stocks, days, seed=5, edge=0)
    bars["eps"] = bars["close"] * np.random.default_rng(0).uniform(0.01, 0.1, len(bars))
    dataset = dataset_from(bars, data__fields={"eps": "price"}).without_test()
    sectors = np.tile(np.arange(stocks, dtype=np.int16) % 3, (len(dataset.panel.dates), 1))
    return dataset.on(replace(dataset.panel, groups={"sector": sectors}, group_names={"sector": ("a", "b", "c")}))


def ranks(formula, dataset):
    """Its ranks as z-scores, on every day."""
    panel = dataset.panel
    formula = parse(formula) if isinstance(formula, str) else formula
    return zscore(rank(evaluate(formula, panel), panel.universe), panel.universe)


def noise(dataset, seed=0):
    return np.random.default_rng(seed).standard_normal(dataset.labels.shape, np.float32)


def likeness(one, other):
    later = slice(len(one) // 2, None)
    return abs(np.corrcoef(one[later].ravel(), other[later].ravel())[0, 1])
