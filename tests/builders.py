"""Small markets for tests."""

from functools import cache

import numpy as np
import pandas as pd

from alphaloom.formulas import evaluate, parse
from alphaloom.market import Panel
from alphaloom.params import DataParams, build_params
from alphaloom.sources import build_dataset, load_market, load_panel, read_market
from alphaloom.sources.demo import demo_bars

QUICK = {
    "discover.encoder": "none",
    "discover.steps": 3000,
    "discover.ppo.rollout": 1024,
    "discover.ppo.epochs": 2,
    "loom.steps": 100,
    "loom.check_every": 50,
    "loom.zoo": 40,
    "lightgbm.trees": 35,
    "mlp.draws": 2,
    "mlp.steps": 40,
    "mlp.check_every": 20,
    "evolve.candidates": 400,
    "evolve.pool_size": 10,
    "gp.population": 100,
    "alphaqcm.updates": 2,
    "alphaforge.draws": 100,
    "alphaforge.zoo": 20,
    "alphaforge.predictor_steps": 20,
    "alphaforge.generator_steps": 2,
    "agent.rounds": 6,
    "maple.steps": 100,
    "maple.check_every": 50,
    "maple.width": 16,
    "maple.window": 6,
    "maple.alphas": 4,
    "maple.learning_rate": 3e-3,
    "ci_sthpan.steps": 40,
    "ci_sthpan.check_every": 20,
    "ci_sthpan.pretraining_steps": 6,
    "ci_sthpan.width": 8,
    "ci_sthpan.layers": 1,
    "ci_sthpan.neighbours": 3,
    "ci_sthpan.learning_rate": 1e-2,
    "mera.pretraining_steps": 6,
    "mera.layers": 1,
    "mera.experts": 2,
    "mera.bank": 500,
    "dhmoe.steps": 60,
    "dhmoe.diffusion_steps": 1,
}


def quick_params(**overrides):
    """Keys use __ for dots."""
    return build_params(QUICK | {key.replace("__", "."): value for key, value in overrides.items()})


def panel_of(member=None, **fields):
    """A panel straight from days x stocks arrays; a list is one stock's history."""
    arrays = {name: np.array(values, np.float32) for name, values in fields.items()}
    arrays = {name: values[:, None] if values.ndim == 1 else values for name, values in arrays.items()}
    shape = next(iter(arrays.values())).shape
    arrays.setdefault("close", np.ones(shape, np.float32))
    return Panel(
        dates=pd.bdate_range("2020-01-01", periods=shape[0]).to_numpy().astype("datetime64[D]"),
        symbols=tuple(f"S{stock}" for stock in range(shape[1])),
        fields=arrays,
        member=np.ones(shape, bool) if member is None else np.array(member, bool),
    )


def values_of(text, **fields):
    return evaluate(parse(text), panel_of(**fields)).squeeze()


def bars_of(closes, start="2020-01-01", **columns):
    """Flat bars from each symbol's closes; None is no row. Other columns are a number, or lists by symbol."""
    frames = []
    for symbol, prices in closes.items():
        frame = pd.DataFrame({"date": pd.bdate_range(start, periods=len(prices)), "symbol": symbol})
        for name in ("open", "high", "low", "close"):
            frame[name] = np.array(prices, float)
        for name, values in ({"volume": 1e6} | columns).items():
            frame[name] = values.get(symbol, 1e6 if name == "volume" else 1.0) if isinstance(values, dict) else values
        frames.append(frame.dropna(subset="close"))
    return pd.concat(frames, ignore_index=True)


def panel_from(bars, members=None, **options):
    return load_panel(DataParams(**options), bars, members)


def findings_in(bars, **options):
    """How many rows each check listed."""
    return read_market(DataParams(**options), bars).findings["finding"].value_counts().to_dict()


def dataset_from(bars, members=None, **overrides):
    params = quick_params(**overrides)
    return build_dataset(load_market(params.data, bars, members), params.split, params.label)


@cache
def _small_bars(edge, seed):
    return demo_bars(stocks=80, days=700, seed=seed, edge=edge)


def small_bars(edge=1e-3, seed=3):
    """A demo market whose planted alphas are strong enough for a small budget to find."""
    return _small_bars(edge, seed).copy()


@cache
def small_dataset(edge=1e-3, seed=3):
    return dataset_from(small_bars(edge, seed))


def scrambled_after(bars, last_day, seed=0):
    """Every later bar gets another price and volume, and a tenth of them vanish."""
    rng = np.random.default_rng(seed)
    later = (bars["date"] > pd.Timestamp(last_day)).to_numpy()
    price, volume = (np.where(later, rng.lognormal(0, 0.02, len(bars)), 1) for _ in range(2))
    changed = {name: bars[name] * price for name in ("open", "high", "low", "close")}
    changed |= {"volume": bars["volume"] * volume, "amount": bars["amount"] * price * volume}
    return bars.assign(**changed)[~later | (rng.random(len(bars)) > 0.1)]


def assert_same_panel(one, other):
    assert one.symbols == other.symbols
    np.testing.assert_array_equal(one.dates, other.dates)
    np.testing.assert_array_equal(one.member, other.member)
    assert list(one.fields) == list(other.fields)
    for name, values in one.fields.items():
        np.testing.assert_allclose(values, other.fields[name], rtol=2e-6, err_msg=name)
