"""Ways to turn a panel into a signal. Each is fitted on train and validation, saved, and scores any panel."""

from alphaloom.methods.interface import Fit, Model
from alphaloom.methods.registry import METHODS, fit_method, load_model

__all__ = ["METHODS", "Fit", "Model", "fit_method", "load_model"]
