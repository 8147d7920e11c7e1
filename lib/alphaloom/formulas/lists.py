"""Files of formulas."""

from pathlib import Path

from alphaloom.formulas.parser import parse
from alphaloom.formulas.tree import Formula
from alphaloom.runtime.errors import InputError
from alphaloom.runtime.files import reading


def read_formulas(path: Path, encoding: str = "utf-8") -> list[tuple[str, Formula]]:
    """Each line's text and formula. Empty lines, and anything after a #, are skipped."""
    with reading(path, f"{encoding} text with a formula on each line"):
        lines = path.read_text(encoding).removeprefix("\ufeff").splitlines()
    formulas = []
    for number, line in enumerate(lines, 1):
        if text := line.partition("#")[0].strip().strip("\"'"):
            try:
                formulas.append((text, parse(text)))
            except InputError as error:
                raise InputError(f"{path}, line {number}: {error}") from error
    return formulas
