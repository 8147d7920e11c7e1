"""Many formulas at once, each with a name: from a file, a saved pool or a built-in library."""

import logging
from collections.abc import Container, Iterable
from functools import cache
from pathlib import Path

from alphaloom.errors import InputError
from alphaloom.formulas.alpha158 import alpha158
from alphaloom.formulas.classics import classics
from alphaloom.formulas.parser import parse
from alphaloom.formulas.tree import Formula
from alphaloom.storage.files import read_json, reading, require_version

logger = logging.getLogger(__name__)

Named = list[tuple[str, Formula]]
POOL_VERSION = 1
_NEWEST_POOL_VERSION = 2
LIBRARIES = {"alpha158": alpha158, "classics": classics}


def named_formulas(texts: Iterable[str], dialect: str = "alphaloom", fields: Container[str] | None = None) -> Named:
    """Each text's name and formula. A library's name stands for its formulas, less those that need other `fields`."""
    named = []
    for text in map(str.strip, texts):
        if text.lower() not in LIBRARIES:
            named.append((text, parse(text, dialect)))
            continue
        library = LIBRARIES[text.lower()]()
        lacking = {field for formula in library.values() for field in formula.fields if fields and field not in fields}
        left_out = [name for name, formula in library.items() if formula.fields & lacking]
        if left_out:
            logger.warning(f"The data has no ${min(lacking)}, so {text} leaves out {', '.join(left_out)}.")
        named += [(name, formula) for name, formula in library.items() if name not in left_out]
    return named


def formulas_of(texts: Iterable[str], fields: Container[str]) -> list[Formula]:
    """The formulas of these texts and libraries, without their names."""
    return [formula for _, formula in named_formulas(texts, fields=fields)]


@cache
def library_names() -> dict[Formula, str]:
    """Each library formula's name."""
    return {formula: name for library in LIBRARIES.values() for name, formula in library().items()}


def read_formulas(path: Path, encoding: str = "utf-8", dialect: str = "alphaloom") -> Named:
    """The formulas in a pool's JSON, or in a file with one on each line. A # starts a comment."""
    if path.suffix.lower() == ".json":
        return read_pool(path)[0]
    with reading(path, f"{encoding} text with a formula on each line"):
        lines = path.read_text(encoding).removeprefix("\ufeff").splitlines()
    named = []
    for number, line in enumerate(lines, 1):
        if text := line.partition("#")[0].strip().rstrip(",").strip("\"'"):
            try:
                named.append((text, parse(text, dialect)))
            except InputError as error:
                raise InputError(f"{path}, line {number}: {error}") from error
    return named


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
