"""From scores to orders: strategies, the risk model and the optimiser. Nothing here sees past the day that it plans on.

A `Strategy` turns a `MarketView` and the present `Positions` into a `Target`, and `plan_orders` turns that into shares.
"""

from alphaloom.evaluation.skill import Skill
from alphaloom.portfolio.orders import Orders, plan_orders
from alphaloom.portfolio.risk import FactorRisk, estimate_risk
from alphaloom.portfolio.strategy import Positions, Strategy, Target
from alphaloom.portfolio.terms import Terms
from alphaloom.portfolio.view import History, MarketView

__all__ = [
    "FactorRisk",
    "History",
    "MarketView",
    "Orders",
    "Positions",
    "Skill",
    "Strategy",
    "Target",
    "Terms",
    "estimate_risk",
    "plan_orders",
]
