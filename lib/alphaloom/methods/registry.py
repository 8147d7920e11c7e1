"""Methods by name, and saved models by path. A method's module is imported only when it is used."""

from pathlib import Path

from alphaloom.errors import InputError, did_you_mean, first_line
from alphaloom.methods.base import Method
from alphaloom.methods.model import Model
from alphaloom.methods.storage import A_MODEL, CONFIG, Provenance, SavedModel
from alphaloom.params import Params
from alphaloom.params.catalog import DEFINED, installed_methods, method_names
from alphaloom.params.methods import LargeMarketParams
from alphaloom.storage.files import reading


def method_class(name: str) -> type[Method]:
    """The method of that name: one of ours, of an installed package, or defined in this process."""
    if name not in method_names():
        raise InputError(
            f"unknown method {name}{did_you_mean(name, method_names())}; the methods are {', '.join(method_names())}. "
            "For one of your own, first install its package or define its class"
        )
    try:
        found = DEFINED.get(name) or installed_methods()[name].load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"the method {name} can't be imported: {first_line(error)}") from error
    if not (isinstance(found, type) and issubclass(found, Method) and getattr(found, "name", None) == name):
        raise InputError(f"the entry point of the method {name} should be a subclass of Method with that name")
    return found


def as_method(method: str | Method, params: Params) -> Method:
    """A method that is ready to fit. One that is given by name takes its settings from the params."""
    if isinstance(method, str):
        method = method_class(method).from_params(params)
    if not hasattr(method, "name"):
        raise InputError(f'give the class {type(method).__name__} a name, as in name = "my_method"')
    return method.self_contained(params)


def method_of(provenance: Provenance) -> Method:
    """The method that fitted a saved model. Format 1 stored all of a shared section, so the rest is left out."""
    kind = method_class(str(provenance.method))
    settings = {key: value for key, value in provenance.settings.items() if kind.has_setting(key)}
    if issubclass(kind, LargeMarketParams):
        settings.setdefault("max_stocks", "all")  # a network of format 1 took every day in full
    return kind.of(settings)


def load_model(path: Path, device: str = "auto") -> Model:
    """A saved model, or the one in a folder that `alphaloom fit` wrote."""
    from alphaloom.methods.searches.common.model import PoolModel

    if path.is_dir() and not (path / CONFIG).exists():
        found = [*path.glob(PoolModel.file_name), *(config.parent for config in path.glob(f"*/{CONFIG}"))]
        if len(found) != 1:
            choices = f"several models; name one of {', '.join(map(str, found))}" if found else "no model"
            raise InputError(f"{path} holds {choices}")
        path = found[0]
    with reading(path, A_MODEL):
        saved = SavedModel.open(path)
        if not path.is_dir():  # a pool needs no method to score
            return PoolModel.load(saved).with_provenance(saved.provenance, None)
        method = method_of(saved.provenance)
        return method.load(saved, device).with_provenance(saved.provenance, method)
