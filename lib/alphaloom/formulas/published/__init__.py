"""WorldQuant's and Guotai Junan's formulas as they are printed: the dialects `wq` and `gtja`, and their libraries."""

from alphaloom.formulas.published.guotai_junan import GUOTAI_JUNAN
from alphaloom.formulas.published.reader import PublishedReader
from alphaloom.formulas.published.worldquant import WORLDQUANT

VOCABULARIES = {vocabulary.name: vocabulary for vocabulary in (WORLDQUANT, GUOTAI_JUNAN)}

__all__ = ["VOCABULARIES", "PublishedReader"]
