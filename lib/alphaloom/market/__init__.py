"""Market data, from checked bars to the panel and labels that methods see."""

from alphaloom.market.dataset import Dataset
from alphaloom.market.labels import forward_returns
from alphaloom.market.panel import Panel
from alphaloom.market.splits import Split

__all__ = ["Dataset", "Panel", "Split", "forward_returns"]
