"""The checks that Alphaloom's own operators and methods pass, for yours."""

from alphaloom.testing.methods import check_method
from alphaloom.testing.operators import check_operator

__all__ = ["check_method", "check_operator"]
