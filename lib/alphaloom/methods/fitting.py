"""The one way in which any method is fitted.

1. The dataset is cut at the end of validation, so the method can't see a test bar. Under `data.learn_from: all`
   every stock is a member of it.
2. The method fits, and its model is told what it learnt from.
3. If its settings ask, it is refitted through validation, just as a saved model is later on newer bars.
"""

import hashlib
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import cloudpickle

from alphaloom.compute.threads import thread_count
from alphaloom.errors import InputError
from alphaloom.formulas import operators_fingerprint
from alphaloom.imports import source_hash
from alphaloom.market import Dataset
from alphaloom.methods.base import Fit, Method, Run
from alphaloom.methods.checkpoints import Checkpoints
from alphaloom.methods.model import Model
from alphaloom.methods.registry import as_method, method_of
from alphaloom.methods.storage import Choices, Provenance
from alphaloom.params import Params
from alphaloom.params.loading import dotted
from alphaloom.params.methods import Learning
from alphaloom.storage.hashing import content_hash


def fit_method(
    method: str | Method,
    dataset: Dataset,
    params: Params,
    checkpoints: Checkpoints | None = None,
    encoder_cache: Path | None = None,
) -> Fit:
    """Fit a method on the dataset's train and validation days. `params` give the seed and device."""
    method = as_method(method, params)
    run = Run(params.seed, params.device, checkpoints or Checkpoints(), encoder_cache)
    whole_market = dataset.panel.outsiders == "kept"
    dataset = _ending_with("valid", dataset.without_test())
    if whole_market:
        dataset = dataset.on(dataset.panel.whole_market())
    # The paper's grammar mixes levels freely. Where they were never quoted, the return since the first bar stands in.
    lacks_levels = _searches_levels(method) and not dataset.panel.raw_prices
    dataset = _on_levels(dataset, rebased=dataset.panel.rebased or lacks_levels)
    fit = method.fit(dataset, run)
    if not (isinstance(fit, Fit) and isinstance(fit.model, Model)):
        raise InputError(f"{type(method).__name__}.fit should return Fit(model), where the model is a Model")
    if fit.model.lookback >= dataset.labelled_days("valid").stop:
        raise InputError(
            f"{method.name} needs {fit.model.lookback + 1} trading days of bars for one score, "
            f"and there are only {dataset.labelled_days('valid').stop} up to the last label of split.valid"
        )
    model = _recorded(fit.model, method, dataset, run.seed, fit.chosen, whole_market)
    if not (isinstance(method, Learning) and method.through_validation):
        return replace(fit, model=model)
    refitted = refit_model(model, dataset.through_validation(), run.device, run.checkpoints.child("refit"))
    return replace(fit, model=refitted, before_refit=model)


def refit_model(model: Model, dataset: Dataset, device: str = "auto", checkpoints: Checkpoints | None = None) -> Model:
    """A model learnt again from the dataset's `train` days, with its formulas, settings, seed and choices kept."""
    require_refittable(model)
    before = model.provenance
    method = model.fitted_by or method_of(before)
    before.require_units(model.fields, dataset.panel)
    dataset = dataset.on(before.market_of(dataset.panel))
    dataset = _on_levels(_ending_with("train", dataset), rebased=bool(before.rebased))
    refitted = method.refit(model, dataset, Run(before.seed, device, checkpoints or Checkpoints()))
    return _recorded(refitted, method, dataset, before.seed, before.chosen, before.whole_market, model)


def require_refittable(model: Model) -> None:
    """Refuse a model that doesn't record how it was fitted."""
    if model.provenance.release is None:
        raise InputError(
            "this model is of the first release or of another tool, and doesn't record how it was fitted: "
            "fit it once more, and that model can be refitted"
        )


def fit_key(method: str | Method, params: Params, data_hash: str, *more: object) -> str:
    """A name for a fit that changes whenever its result could: with its settings, its data or the code it imports."""
    method = as_method(method, params)
    kind = type(method)
    # A class from a notebook has no file. Its pickle changes with each definition, so nothing stale is reused.
    definition = None if _is_importable(kind) else hashlib.sha256(cloudpickle.dumps(kind)).hexdigest()
    code = [code_hash_of(method), kind.__qualname__, definition, operators_fingerprint()]
    circumstances = [params.seed, params.device, params.threads or thread_count()]
    return content_hash(code, method.model_dump(mode="json"), method.fingerprint(), circumstances, data_hash, *more)


def code_hash_of(method: Method) -> str:
    """A hash of the source files that the method and its bases are in or import. Other methods' don't count."""
    kinds = [kind for kind in type(method).__mro__ if issubclass(kind, Method) and _is_importable(kind)]
    return source_hash(__name__, *(kind.__module__ for kind in kinds))


def _is_importable(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    return (
        getattr(module, kind.__name__, None) is kind and kind.__module__ != "__main__" and hasattr(module, "__file__")
    )


def _ending_with(split: str, dataset: Dataset) -> Dataset:
    stop = dataset.days(split).stop
    if stop == len(dataset.panel.dates):
        return dataset
    return dataset.on(dataset.panel.until(stop))


def _searches_levels(method: Method) -> bool:
    setting = method.setting_for("discover.grammar") if method.reads("discover.grammar") else None
    return setting is not None and dotted(method.model_dump())[setting] == "paper"


def _on_levels(dataset: Dataset, *, rebased: bool) -> Dataset:
    """Only rebased levels depend on where the file starts, so only they keep their anchors."""
    return replace(
        dataset, panel=dataset.panel.on_levels(rebased=rebased), anchors=dataset.anchors if rebased else None
    )


def _recorded(
    model: Model,
    method: Method,
    dataset: Dataset,
    seed: int,
    chosen: Choices,
    whole_market: bool,
    earlier: Model | None = None,
) -> Model:
    last_bar = dataset.panel.dates[-1].item()
    provenance = Provenance(
        method=method.name,
        data=dataset.panel.origin,
        release=version("alphaloom"),
        learnt_from=dataset.split.windows["train"][0],
        # A refit on fewer days still has the choices that later ones made.
        learnt_until=max(last_bar, (earlier and earlier.learnt_until) or last_bar),
        label=dataset.label,
        fields=tuple(dataset.panel.fields),
        units=dict(dataset.panel.units),
        rebased=dataset.panel.rebased,
        whole_market=whole_market,
        seed=seed,
        settings=method.model_dump(mode="json"),
        chosen=dict(chosen),
    )
    return model.with_provenance(provenance, method)
