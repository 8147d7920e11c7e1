"""Many formulas at once, each with a name: from a file, a saved pool or a built-in library."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

from alphaloom.errors import InputError
from alphaloom.formulas.alpha158 import alpha158
from alphaloom.formulas.classics import classics
from alphaloom.formulas.needs import lacking
from alphaloom.formulas.parser import parse
from alphaloom.formulas.published import VOCABULARIES
from alphaloom.formulas.published.libraries import UNTRANSLATABLE, alpha101, alpha191
from alphaloom.formulas.published.pasting import Entry, entries
from alphaloom.formulas.tree import Formula
from alphaloom.market.panel import Panel
from alphaloom.storage.files import read_json, reading, require_version

logger = logging.getLogger(__name__)

Named = list[tuple[str, Formula]]
_NEWEST_POOL_VERSION = 2
# Each library is parsed once, so its callers share one mapping.
LIBRARIES: dict[str, Callable[[], Mapping[str, Formula]]] = {
    library.__name__: cache(library) for library in (alpha158, classics, alpha101, alpha191)
}
_NUMBERED = re.compile(r"(alpha101|alpha191)_(\d{1,3})", re.IGNORECASE | re.ASCII)


def named_formulas(texts: Iterable[str], dialect: str = "alphaloom", panel: Panel | None = None) -> Named:
    """Each text's name and formula. A text may be a library's name, or one such as `alpha101_042`.

    With a `panel`, a library leaves out the formulas that it can't support, and says which.
    """
    named = []
    for text in map(str.strip, texts):
        if text.lower() in LIBRARIES:
            named += _supported(text.lower(), panel)
        elif numbered := _NUMBERED.fullmatch(text):
            named.append(_by_number(numbered[1].lower(), int(numbered[2])))
        else:
            named.append((text, parse(text, dialect)))
    return named


def formulas_of(texts: Iterable[str], panel: Panel) -> list[Formula]:
    """The formulas of these texts and libraries, without their names."""
    return [formula for _, formula in named_formulas(texts, panel=panel)]


@cache
def library_names() -> dict[Formula, str]:
    """Each library formula's name. One that two libraries share has the first's."""
    return {formula: name for library in reversed(LIBRARIES.values()) for name, formula in library().items()}


def _supported(library: str, panel: Panel | None) -> Named:
    formulas = LIBRARIES[library]()
    if panel is None:
        return list(formulas.items())
    left_out = defaultdict(list)
    named = []
    for name, formula in formulas.items():
        if need := lacking(formula, panel):
            left_out[need].append(name)
        else:
            named.append((name, formula))
    for need, names in left_out.items():
        logger.warning(f"The data has no {need}, so {library} leaves out {', '.join(names)}.")
    if impossible := [f"{name} ({need})" for name, need in UNTRANSLATABLE.items() if name.startswith(library)]:
        logger.warning(f"{library} leaves out {' and '.join(impossible)}.")
    return named


def _by_number(library: str, number: int) -> tuple[str, Formula]:
    name, formulas = f"{library}_{number:03d}", LIBRARIES[library]()
    if name in UNTRANSLATABLE:
        raise InputError(f"{name} can't be translated: {UNTRANSLATABLE[name]}")
    if name not in formulas:
        raise InputError(f"there is no {name}; that library runs from {min(formulas)} to {max(formulas)}")
    return name, formulas[name]


def read_formulas(path: Path, encoding: str = "utf-8", dialect: str = "alphaloom") -> Named:
    """The formulas in a pool's JSON, or in a file with one on each line. A # starts a comment.

    In the dialects wq and gtja, a formula may run over lines, and a label such as `Alpha#1:` is its name.
    """
    if path.suffix.lower() == ".json":
        return read_pool(path)[0]
    with reading(path, f"{encoding} text with a formula on each line"):
        content = path.read_text(encoding).removeprefix("\ufeff")
    named = []
    for line, label, text in _entries(content, dialect):
        try:
            named.append((label or text, parse(text, dialect)))
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
    return named


def _entries(content: str, dialect: str) -> Iterable[Entry]:
    if vocabulary := VOCABULARIES.get(dialect.lower()):
        return entries(content, vocabulary.label, vocabulary.has_assignments)
    texts = [line.partition("#")[0].strip().rstrip(",").strip("\"'") for line in content.splitlines()]
    return [Entry(number, "", text) for number, text in enumerate(texts, 1) if text]


def read_pool(path: Path) -> tuple[Named, list[float]]:
    """Formulas and weights. A pool with no format version is AlphaGen's, and is translated."""
    what = "a pool with exprs and weights"
    content = read_json(path, what)
    with reading(path, what):
        if content.get("format_version", 1) != 1:  # the formats differ only in what else they record
            require_version(path, content["format_version"], _NEWEST_POOL_VERSION)
        dialect = "alphaloom" if "format_version" in content else "alphagen"
        named = [(text, parse(text, dialect)) for text in content["exprs"]]
        return named, [float(weight) for weight in content["weights"]]
