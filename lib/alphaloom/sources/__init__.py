"""From users' files to a panel: read, adjust, screen and pivot."""

from alphaloom.sources.loading import load_market, load_panel
from alphaloom.sources.market import Market, read_market
from alphaloom.sources.pivot import build_dataset, build_panel
from alphaloom.sources.screening import Screening

__all__ = ["Market", "Screening", "build_dataset", "build_panel", "load_market", "load_panel", "read_market"]
