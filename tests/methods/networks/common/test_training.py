from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch

from alphaloom.errors import InputError
from alphaloom.evaluation.ensemble import ensemble_figures
from alphaloom.formulas.gaps import has_history
from alphaloom.methods import fit_method, load_model
from alphaloom.methods.assessment import assess
from alphaloom.methods.networks.common.backbones import BACKBONES
from alphaloom.methods.networks.common.batches import WindowBatches
from alphaloom.methods.networks.common.inputs import Windows, with_features
from tests.builders import dataset_from, panel_of, quick_params, small_bars, small_dataset


def fitted(dataset, method="maple", **settings):
    return fit_method(method, dataset, quick_params(**{f"maple__{key}": value for key, value in settings.items()}))


def held_out(fit, dataset):
    return assess(fit.model, dataset, ["test"])["test"]


def assert_same_weights(one, other):
    torch.testing.assert_close(one.model.network.state_dict(), other.model.network.state_dict(), atol=0, rtol=0)


@cache
def noise():
    return dataset_from(small_bars(edge=0), label__horizon=1, split__test=["2019-07-01", "2020-12-31"])


@pytest.mark.parametrize("backbone", BACKBONES)
def test_every_backbone_learns_the_planted_signal_and_finds_none_in_noise(backbone):
    for method in ("maple", "one_alpha"):
        assert held_out(fitted(small_dataset(), method, backbone=backbone), small_dataset())["ic"] > 0.08
    assert abs(held_out(fitted(noise(), backbone=backbone), noise())["ic"]) < 0.02


def test_a_higher_diversity_weight_lowers_the_correlation_between_alphas():
    low, middle, high = (
        held_out(fitted(small_dataset(), diversity_weight=weight), small_dataset()) for weight in (0, 0.2, 2)
    )
    assert low["alpha_correlation"] > middle["alpha_correlation"] > high["alpha_correlation"]
    assert low["top_overlap"] > high["top_overlap"]


def test_padding_with_absent_and_non_member_stocks_changes_nothing():
    dataset, panel = small_dataset(), small_dataset().panel

    def padded(values, extra):
        return np.hstack([np.broadcast_to(np.array(extra, values.dtype), (len(values), 2)), values])

    wild = np.random.default_rng(0).lognormal(0, 3, (len(panel.dates), 1)) * [1, np.nan]
    wider = replace(
        panel,
        symbols=("OUTSIDER", "ABSENT", *panel.symbols),
        member=padded(panel.member, [False, True]),
        fields={name: padded(values, wild) for name, values in panel.fields.items()},
        quotes={},
    )
    days, cut = dataset.days("valid"), dataset.split.without_test()
    plain, other = (
        fitted(dataset.labelled(source, cut, dataset.label, dataset.anchors), steps=20) for source in (panel, wider)
    )
    assert_same_weights(plain, other)
    np.testing.assert_array_equal(
        plain.model.score(wider, days).frame["score"], plain.model.score(panel, days).frame["score"]
    )


def test_the_scaler_is_fitted_on_the_training_days_alone():
    dataset = small_dataset()
    cached = with_features(dataset.panel)
    later = np.where(np.arange(len(cached.dates)) >= dataset.days("train").stop, 1000, 1).astype(np.float32)[:, None]
    inflated = replace(cached, derived={name: values * later for name, values in cached.derived.items()})
    one, other = (fitted(replace(dataset, panel=panel), steps=1).model.network.scaler for panel in (cached, inflated))
    torch.testing.assert_close(one.state_dict(), other.state_dict(), atol=0, rtol=0)
    assert one.spread[-1] < 0.2


def test_trimming_labels_masks_only_the_training_loss():
    plain, examples = (WindowBatches(noise(), "train", quick_params(maple__trim=trim).maple) for trim in (0, 0.1))
    whole, trimmed = plain.labels(100), examples.labels(100)
    assert np.isnan(trimmed).sum() - np.isnan(whole).sum() == 2 * int(0.1 * np.isfinite(whole).sum())
    assert len(examples.windows[100]) == len(whole)
    fit, days = fitted(noise(), trim=0.1), noise().days("test")
    assert len(fit.model.score(noise().panel, days).frame) == has_history(noise().panel.traded, days, 12).sum()
    assert abs(held_out(fit, noise())["ic"]) < 0.02


def test_no_training_label_reaches_into_validation():
    dataset = small_dataset()
    assert WindowBatches(dataset, "train", quick_params().maple).days[-1] + 1 + 5 == dataset.days("train").stop - 1


def test_windows_hold_the_papers_features_cached_or_not():
    panel = small_dataset().panel
    windows = Windows(panel, slice(300, 301), 20)
    close = pd.Series(panel.fields["close"][:301, windows.stocks(300)[0]], dtype=float)
    np.testing.assert_allclose(
        windows[300][0, :, 3], ((close - close.rolling(20).mean()) / close.rolling(20).std())[-20:], atol=1e-4
    )
    np.testing.assert_allclose(windows[300][0, :, 5], (close.rolling(5).mean() / close - 1)[-20:], atol=1e-6)
    np.testing.assert_allclose(Windows(with_features(panel), slice(300, 301), 20)[300], windows[300], atol=1e-5)


def test_a_window_holds_a_stocks_own_bars_as_if_it_had_never_halted():
    series = np.random.default_rng(0).lognormal(0, 0.02, (5, 60))
    halted = np.insert(series, [45, 57, 57], np.nan, axis=1)
    names = ("open", "high", "low", "close", "volume")
    plain, other = (panel_of(**dict(zip(names, values, strict=True))) for values in (series, halted))
    np.testing.assert_allclose(Windows(other, slice(62, 63), 20)[62], Windows(plain, slice(59, 60), 20)[59], atol=1e-5)


def test_training_stops_early_and_keeps_the_best_check():
    fit = fitted(noise(), steps=5000, check_every=5, patience=2)
    training = fit.figures["training"]
    assert training["steps"] == training["best_step"] + 10
    assert_same_weights(fit, fitted(noise(), steps=training["best_step"], check_every=5))


def test_the_score_is_the_mean_of_the_alphas_zscores():
    signal = fitted(small_dataset(), steps=5).model.score(small_dataset().panel, slice(-1, None))
    alphas = signal.frame[signal.alphas]
    assert len(signal.alphas) == quick_params().maple.alphas
    np.testing.assert_allclose(
        signal.frame["score"], ((alphas - alphas.mean()) / alphas.std(ddof=0)).mean(axis=1), atol=1e-5
    )


def test_the_diagnostics_by_hand():
    labels = np.arange(10.0)[None]
    figures = ensemble_figures([labels, np.roll(labels, -1)], labels, picks=2)  # they pick 8, 9 and 7, 8
    assert (figures["precision_at_k"], figures["top_overlap"]) == (0.75, 0.5)


def test_damaged_weights_are_refused(tmp_path):
    fitted(small_dataset(), steps=1).model.save(tmp_path / "maple")
    (tmp_path / "maple/weights.safetensors").write_bytes(b"half")
    with pytest.raises(InputError, match="maple is damaged"):
        load_model(tmp_path)
