"""Methods by name, and saved models by path. A method's module is imported only when it is used."""

from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from alphaloom.market import Dataset
from alphaloom.methods.folder import FOLDER_VERSION
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit, Model
from alphaloom.params import Params
from alphaloom.runtime.errors import InputError, did_you_mean
from alphaloom.runtime.files import read_json, reading


class Method(NamedTuple):
    """It is a module here with `fit(dataset, params, harness) -> Fit`, and reads these `sections` of the params.

    `folder_model` is the class that loads it, if it is saved as a folder and not as a pool.
    """

    sections: tuple[str, ...]
    folder_model: str = ""


_NETWORK, _TABLE = "neural.model.NeuralModel", "table.model.TableModel"
_ON_WINDOWS = ("maple", "one_alpha", "seed_ensemble", "ranklstm", "master", "stockmixer", "fingat", "alphamix", "tips")
METHODS = {
    "loom": Method(("loom", "discover"), _TABLE),
    "alphapareto": Method(("discover",)),
    "random": Method(("discover",)),
    "gp": Method(("discover", "gp")),
    "alphagen": Method(("discover",)),
    "alphaqcm": Method(("discover", "alphaqcm")),
    "alphaforge": Method(("discover", "alphaforge"), "alphaforge.combiner.DynamicModel"),
    "alphaagent": Method(("discover", "agent")),
    "rdagent": Method(("discover", "agent")),
    "alpha158": Method(("alpha158",), _TABLE),
    "lightgbm": Method(("lightgbm",), _TABLE),
    "mlp": Method(("mlp",), _TABLE),
    **dict.fromkeys(_ON_WINDOWS, Method(("maple",), _NETWORK)),
}


def method_module(name: str) -> Any:
    require_method(name)
    return import_module(f"alphaloom.methods.{name}")


def require_method(name: str) -> None:
    if name not in METHODS:
        raise InputError(f"unknown method {name}{did_you_mean(name, METHODS)}; the methods are {', '.join(METHODS)}")


def fit_method(name: str, dataset: Dataset, params: Params, harness: Harness | None = None) -> Fit:
    """The method is handed the dataset cut at the end of validation, whatever the caller holds."""
    return method_module(name).fit(dataset.without_test(), params, harness or Harness())


def load_model(path: Path, device: str = "auto") -> Model:
    """A saved model, or the one in a folder that `alphaloom fit` wrote."""
    if path.is_dir() and not (path / "config.json").exists():
        found = [*path.glob("pool.json"), *(config.parent for config in path.glob("*/config.json"))]
        if len(found) != 1:
            choices = f"several models; name one of {', '.join(map(str, found))}" if found else "no model"
            raise InputError(f"{path} holds {choices}")
        path = found[0]
    if path.is_dir():
        what = "a model saved by Alphaloom"
        config = read_json(path / "config.json", what, FOLDER_VERSION)
        with reading(path, what):
            require_method(config["method"])
            module, _, name = METHODS[config["method"]].folder_model.rpartition(".")
            return getattr(import_module(f"alphaloom.methods.{module}"), name).load(path, config, device)
    from alphaloom.methods.pool.model import PoolModel

    return PoolModel.load(path)
