"""Alpha158 with ridge regression."""

from alphaloom.methods.combiners.common.linear import RidgeMethod


class Alpha158(RidgeMethod):
    """A ridge regression on Qlib's 158 features. Validation picks its penalty."""

    name = "alpha158"
