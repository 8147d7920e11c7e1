import numpy as np
import pytest

from alphaloom.formulas import parse
from alphaloom.methods.combiners.common.blocks import Columns, scores_by_day
from alphaloom.methods.combiners.common.matrix import FeatureMatrix, SampledRows
from alphaloom.params.methods import BestPractice
from alphaloom.sources.demo import PLANTED_ALPHAS
from tests.builders import small_dataset


def test_a_matrix_is_the_same_in_blocks_of_any_size(monkeypatch):
    formulas = [parse(text) for text in (*PLANTED_ALPHAS, "Mean(Rank($close / $open),5d)")]
    whole = FeatureMatrix.of(formulas, BestPractice(), small_dataset(), "train")
    monkeypatch.setattr("alphaloom.methods.combiners.common.blocks._BLOCK_BYTES", 20_000)
    parts = FeatureMatrix.of(formulas, BestPractice(), small_dataset(), "train")
    np.testing.assert_allclose(parts.values, whole.values, atol=1e-4)
    np.testing.assert_allclose(parts.rows.moments(formulas).gram, whole.moments.gram, atol=1e-4)


def test_a_large_market_keeps_every_fifth_day_and_its_stocks_take_turns(monkeypatch):
    formulas = [parse(text) for text in PLANTED_ALPHAS]
    dataset = small_dataset()
    every_row = FeatureMatrix.of(formulas, BestPractice(), dataset, "train")
    monkeypatch.setattr("alphaloom.methods.combiners.common.matrix._MOST_ROWS", 1500)
    sample = FeatureMatrix.of(formulas, BestPractice(), dataset, "train")
    assert (every_row.rows.span.step, sample.rows.span.step) == (1, 5)
    assert 1200 < len(sample.values) <= 1500
    assert len(sample.days) == len(every_row.days[::5])
    for day in sample.days[12:]:  # past the formulas' warm-up, where rows differ
        distances = np.abs(sample.inputs(day)[:, None] - every_row.inputs(5 * day)).max(axis=2)
        known = sample.inputs(day).any(axis=1)
        assert distances.min(axis=1).max() < 1e-4
        np.testing.assert_allclose(
            sample.labels(day)[known], every_row.labels(5 * day)[distances.argmin(axis=1)[known]]
        )
    np.testing.assert_allclose(sample.rows.moments(formulas).target, sample.moments.target, atol=1e-5)
    assert sample.rows.ic(sample.rows.targets) > 0.8


def test_a_small_market_keeps_every_row():
    dataset = small_dataset()
    rows = SampledRows(dataset, "train", BestPractice(labels="raw"))
    assert rows.edges[-1] == dataset.panel.universe[dataset.labelled_days("train")].sum()


@pytest.mark.parametrize("batch", [2, 64])
def test_projected_values_are_the_values_times_the_projection(monkeypatch, batch):
    monkeypatch.setattr("alphaloom.methods.combiners.common.blocks._BATCH", batch)
    monkeypatch.setattr("alphaloom.methods.combiners.common.blocks._ROWS_IN_CACHE", 100)
    formulas = [parse(text) for text in (*PLANTED_ALPHAS, "Mean(Rank($close / $open),5d)", "$high / $low")]
    weights = np.random.default_rng(0).standard_normal((3, len(formulas)), np.float32)
    panel, days = small_dataset().panel, slice(60, 400)
    plain = scores_by_day(Columns(formulas), panel, days, lambda day, values: values @ weights[2])
    projected = scores_by_day(Columns(formulas, weights), panel, days, lambda day, sums: sums[:, 2])
    np.testing.assert_allclose(projected, plain, atol=1e-4)
