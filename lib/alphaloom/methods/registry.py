"""Methods by name, and saved models by path. A method's module is imported only when it is used."""

from importlib import import_module
from pathlib import Path

from alphaloom.market import Dataset
from alphaloom.methods.interface import Fit, Model
from alphaloom.params import Params
from alphaloom.runtime.errors import InputError, did_you_mean

# Each is a module here with `fit(dataset, params) -> Fit`.
METHODS = ("alphapareto", "random")


def require_method(name: str) -> None:
    if name not in METHODS:
        raise InputError(f"unknown method {name}{did_you_mean(name, METHODS)}; the methods are {', '.join(METHODS)}")


def fit_method(name: str, dataset: Dataset, params: Params) -> Fit:
    """The method is handed the dataset cut at the end of validation, whatever the caller holds."""
    require_method(name)
    past = dataset.without_test() if "test" in dataset.split.windows else dataset
    return import_module(f"alphaloom.methods.{name}").fit(past, params)


def load_model(path: Path) -> Model:
    """A saved model, or the one in a folder that `alphaloom fit` wrote."""
    from alphaloom.methods.pool.model import PoolModel

    return PoolModel.load(path / PoolModel.file_name if path.is_dir() else path)
