"""Ways to turn a panel into a signal.

A `Method` holds settings, and fits a `Model`, which scores any panel. There are three families: `searches` mine a few
formulas, `networks` learn from windows of bars, and `combiners` weigh hundreds of formulas. Each keeps the tools that
its methods share in `common`. A method's class can be imported from here, as in `from alphaloom.methods import Loom`.
"""

from alphaloom.methods.base import Fit, Method, Run
from alphaloom.methods.checkpoints import Checkpoints
from alphaloom.methods.fitting import fit_key, fit_method, refit_model
from alphaloom.methods.model import Model
from alphaloom.methods.registry import as_method, load_model, method_class
from alphaloom.methods.storage import SavedModel
from alphaloom.params.catalog import METHODS

__all__ = [
    "METHODS",
    "Checkpoints",
    "Fit",
    "Method",
    "Model",
    "Run",
    "SavedModel",
    "as_method",
    "fit_key",
    "fit_method",
    "load_model",
    "method_class",
    "refit_model",
]


def __getattr__(name: str) -> type[Method]:
    for method, place in METHODS.items():
        if place.endswith(f":{name}"):
            return method_class(method)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
