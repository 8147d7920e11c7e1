"""From users' files to a panel: read, clean and pivot."""

from alphaloom.sources.loading import load_market, load_panel
from alphaloom.sources.market import Market, read_market
from alphaloom.sources.pivot import build_dataset, build_panel

__all__ = ["Market", "build_dataset", "build_panel", "load_market", "load_panel", "read_market"]
