"""A small linear pool of formulas, and the bookkeeping that every formula search shares."""

from alphaloom.methods.pool.mine import Mine
from alphaloom.methods.pool.model import PoolModel
from alphaloom.methods.pool.pool import Outcome, Pool
from alphaloom.methods.pool.space import AlphaSpace

__all__ = ["AlphaSpace", "Mine", "Outcome", "Pool", "PoolModel"]
