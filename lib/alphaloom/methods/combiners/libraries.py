"""The fixed libraries with ridge regression."""

from collections.abc import Sequence

from alphaloom.methods.combiners.common.linear import RidgeMethod
from alphaloom.params.methods import NeutralLabels


class Libraries(NeutralLabels, RidgeMethod):
    """A ridge regression on `alpha158` and `classics`, with loom's labels: what any search or network has to beat."""

    name = "libraries"

    def library_names(self) -> Sequence[str]:
        return ["alpha158", "classics"]
