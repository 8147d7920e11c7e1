"""The user's own formulas, which a search starts from."""

from alphaloom.formulas.lists import read_formulas
from alphaloom.params import Params


def with_start_inline(params: Params) -> Params:
    """The file's formulas move into `discover.start`, so that they travel to workers and count in a fit's key."""
    settings = params.discover
    if settings.start_file is None:
        return params
    texts = [str(formula) for _, formula in read_formulas(settings.start_file, params.data.encoding)]
    settings = settings.model_copy(update={"start": (*settings.start, *texts), "start_file": None})
    return params.model_copy(update={"discover": settings})
