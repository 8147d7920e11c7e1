import numpy as np
import pytest

from alphaloom import api
from alphaloom.analysis.comparison import FOLDS, RIDGE, SampledDay, compare
from tests.analysis.markets import random_market, wide


def plain_walk_forward(ranks, labels, columns, penalty_columns, label_days):
    """Each day's IC of a ridge on these columns that is solved anew before each fold."""
    ics = np.full(len(labels), np.nan)
    for fold in np.array_split(np.arange(len(labels)), FOLDS):
        ended = fold[0] - label_days + 1
        if ended <= 0:
            continue
        earlier = np.hstack(ranks[: fold[0]])
        penalty = RIDGE * (earlier[penalty_columns] ** 2).sum(axis=1).max()
        gram = earlier[columns] @ earlier[columns].T + penalty * np.eye(len(columns))
        weights = np.linalg.solve(gram, np.hstack(ranks[:ended])[columns] @ labels[:ended].ravel())
        for day in fold:
            score = weights @ ranks[day, columns]
            ics[day] = score @ labels[day] / np.linalg.norm(score) / np.linalg.norm(labels[day])
    return ics


@pytest.mark.parametrize("seed", range(3))
def test_one_inverse_gives_the_ridges_with_and_without_each_factor(seed):
    rng = np.random.default_rng(seed)
    ranks = (rng.integers(-60, 60, (50, 5, 40)) + rng.integers(-60, 60, (50, 1, 40))).astype(float)
    labels = ranks[:, 1] // 4 + ranks[:, 4] // 4 + rng.integers(-60, 60, (50, 40))
    sample = [SampledDay(day, ranks[day].astype(np.int8), labels[day].astype(np.int8)) for day in range(50)]
    result = compare(sample, references=4, columns=np.array([4, 1]), label_days=7)

    def ics(*columns):
        return plain_walk_forward(ranks, labels, list(columns), [0, 1, 2, 3], 7)

    usual = ics(0, 1, 2, 3)
    np.testing.assert_allclose(result.ic_without, [usual, ics(0, 2, 3)], atol=1e-5)
    np.testing.assert_allclose(result.added_ic, [ics(0, 1, 2, 3, 4) - usual, usual - ics(0, 2, 3)], atol=1e-5)


def test_a_new_edge_adds_and_a_known_one_does_not():
    formulas = {"new": "$other_edge", "known": "-3 * $edge"}
    analysis = api.analyze(formulas, random_market(), against=["$edge", "$volume"])
    new, known = analysis.summary.loc["new"], analysis.summary.loc["known"]
    assert new["added_ic"] > 0.07 > new["added_ic_margin"]
    assert abs(new["nearest_correlation"]) < 0.1
    assert abs(known["added_ic"]) < 0.002
    assert (known["nearest_name"], known["nearest_correlation"]) == ("$edge", pytest.approx(-1, abs=1e-4))


def test_noise_adds_nothing_on_average():
    """Fitted and judged on the same days, each would seem to add something."""
    panel, rng = random_market(), np.random.default_rng(0)
    slow = {f"noise{n}": wide(np.broadcast_to(rng.normal(size=60), panel.member.shape), panel) for n in range(30)}
    assert api.analyze(signal=slow, bars=panel, against="$edge").summary["added_ic"].mean() < 0


def test_a_library_formula_is_not_its_own_nearest_unless_it_was_typed():
    panel = random_market(days=300)
    library = api.analyze("classics", panel, against="classics")
    assert (library.summary["nearest_name"] != library.summary.index).all()
    assert library.by_horizon.empty
    typed = api.analyze("Std($close / Ref($close,1) - 1,20)", panel)
    assert "not new: it is nearly the same as VOLATILITY20" in typed.conclusion[-1]


def test_a_short_table_is_compared_on_its_own_days():
    panel = random_market()
    analysis = api.analyze("$volume", panel, signal=wide(panel.fields["edge"], panel)[400::7], against="$edge")
    assert analysis.summary.loc["signal", "nearest_correlation"] == pytest.approx(1, abs=1e-4)
