"""A model's training days are never a result unless they are asked for."""

from functools import cache

import pandas as pd
import pytest

from alphaloom import api
from alphaloom.errors import AlphaloomWarning
from alphaloom.methods.assessment import assess
from tests.builders import dataset_from, small_bars


@cache
def bars():
    return api.load_bars(small_bars())


@cache
def fitted():
    return api.fit("random", bars(), steps=2000)


def saved_again(frame, path):
    (frame.to_parquet if path.suffix == ".parquet" else frame.to_csv)(path)
    return path


@pytest.mark.parametrize("name", [None, "again.csv", "again.parquet"])
def test_training_days_are_skipped_even_after_pandas_saved_the_signal(name, tmp_path):
    signal = api.signal(fitted().model, bars())
    assert signal["date"].min() < pd.Timestamp("2019-01-01")
    scores = saved_again(signal, tmp_path / name) if name else signal
    assert api.backtest(scores, bars(), top_k=10).daily["date"].min() == pd.Timestamp("2020-04-13")
    figures = api.judge(scores, bars())
    assert str(figures["first"]) == "2020-04-13"
    assert figures["ic"] == pytest.approx(fitted().metrics["test"]["ic"], abs=1e-6)


def test_a_period_that_names_them_gets_them_with_a_warning():
    with pytest.warns(AlphaloomWarning, match="learnt from, up to 2020-04-10"):
        daily = api.backtest(fitted().signal, bars(), top_k=10, period=("2019-01-02", "2019-12-31")).daily
    assert daily["date"].min() == pd.Timestamp("2019-01-02")
    with pytest.warns(AlphaloomWarning):
        figures = api.judge(fitted().signal, bars(), api.splits(bars())["valid"])
    assert figures["ic"] == pytest.approx(fitted().metrics["valid"]["ic"])


def test_a_signal_of_training_days_alone_is_refused():
    with pytest.raises(api.InputError, match="none is a test"):
        api.backtest(fitted().signal.query("in_sample"), bars())


def test_a_test_window_that_has_moved_into_the_training_days_leaves_them_out():
    earlier = dataset_from(small_bars(), split__test=["2020-01-01", "2020-09-04"])
    assert assess(fitted().model, earlier, ["test"])["test"]["ic"] == pytest.approx(fitted().metrics["test"]["ic"])
    with pytest.raises(api.InputError, match="leaves split.test no day"):
        assess(fitted().model, dataset_from(small_bars(), split__test=["2020-01-01", "2020-03-31"]), ["test"])


def test_a_days_list_says_how_old_the_model_is(caplog):
    caplog.set_level("INFO", "alphaloom")
    api.score(fitted().model, bars())
    assert "learnt until 2020-04-10, 147 days before 2020-09-04" in caplog.text
    with pytest.warns(AlphaloomWarning, match="knows what followed"):
        api.score(fitted().model, bars(), "2020-01-02")


def test_scores_are_judged_alike_in_any_shape():
    formula = "-$close / Mean($close,40d)"
    long = api.values(formula, bars()).set_axis(["date", "symbol", "score"], axis=1).dropna().astype({"symbol": str})
    series = long.set_index(["date", "symbol"])["score"]
    ics = [api.judge(scores, bars(), horizon=5)["ic"] for scores in (long, series, series.unstack())]
    assert ics == pytest.approx([api.evaluate(formula, bars(), horizon=5)["ic"].item()] * 3, abs=1e-3)
    with pytest.raises(api.InputError, match="no score can be judged"):
        api.judge(long.query("date > '2020-09-01'"), bars())
