"""Tear sheets: how well formulas or tables of scores rank later returns, and what is new in them."""

from alphaloom.analysis.result import Analysis
from alphaloom.analysis.run import analyze_factors

__all__ = ["Analysis", "analyze_factors"]
