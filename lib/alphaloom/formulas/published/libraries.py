"""Alpha101 and Alpha191, read from their printed text. Each formula is named by its number, as in `alpha101_042`."""

from alphaloom.formulas.published.guotai_junan import GUOTAI_JUNAN
from alphaloom.formulas.published.reader import PublishedReader
from alphaloom.formulas.published.texts import printed
from alphaloom.formulas.published.vocabulary import Vocabulary
from alphaloom.formulas.published.worldquant import WORLDQUANT
from alphaloom.formulas.tree import Formula

# Each formula that no data can support, and why.
UNTRANSLATABLE = {"alpha191_030": "it needs the Fama-French factors", "alpha191_143": "it needs its own last value"}


def alpha101() -> dict[str, Formula]:
    """The 101 formulaic alphas of Kakushadze (2016), by name."""
    return _library("alpha101", WORLDQUANT)


def alpha191() -> dict[str, Formula]:
    """Guotai Junan's 191 short-term alphas by name, less the two that are `UNTRANSLATABLE`."""
    return _library("alpha191", GUOTAI_JUNAN)


def _library(library: str, vocabulary: Vocabulary) -> dict[str, Formula]:
    texts = {f"{library}_{number:03d}": text for number, text in printed(library).items()}
    return {
        name: PublishedReader(text, vocabulary).whole() for name, text in texts.items() if name not in UNTRANSLATABLE
    }
