"""Methods by name, and saved models by path. A method's module is imported only when it is used."""

from importlib import import_module
from pathlib import Path

from alphaloom.market import Dataset
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit, Model
from alphaloom.params import Params
from alphaloom.runtime.errors import InputError, did_you_mean

# Each is a module here with `fit(dataset, params, harness) -> Fit`, and reads these sections of the params.
METHODS = {
    "alphapareto": ("discover",),
    "random": ("discover",),
    "maple": ("maple",),
    "one_alpha": ("maple",),
}


def require_method(name: str) -> None:
    if name not in METHODS:
        raise InputError(f"unknown method {name}{did_you_mean(name, METHODS)}; the methods are {', '.join(METHODS)}")


def fit_method(name: str, dataset: Dataset, params: Params, harness: Harness | None = None) -> Fit:
    """The method is handed the dataset cut at the end of validation, whatever the caller holds."""
    require_method(name)
    return import_module(f"alphaloom.methods.{name}").fit(dataset.without_test(), params, harness or Harness())


def load_model(path: Path, device: str = "auto") -> Model:
    """A saved model, or the one in a folder that `alphaloom fit` wrote."""
    if path.is_dir() and not (path / "config.json").exists():
        found = [*path.glob("pool.json"), *(config.parent for config in path.glob("*/config.json"))]
        if len(found) != 1:
            choices = f"several models; name one of {', '.join(map(str, found))}" if found else "no model"
            raise InputError(f"{path} holds {choices}")
        path = found[0]
    if path.is_dir():
        from alphaloom.methods.neural.model import NeuralModel

        return NeuralModel.load(path, device)
    from alphaloom.methods.pool.model import PoolModel

    return PoolModel.load(path)
