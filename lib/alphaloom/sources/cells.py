"""Numbers and symbols however they were spelt. What could mean two things is refused."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from alphaloom.types import Integers

# Excel's errors too, and Bloomberg's, which all start with #N/A.
_BLANK = r"^(-{0,3}|na|n/a|nan|nat|null|none|#n/a.*|#value!|#div/0!|#ref!|#num!)$"
_BLANK_TEXT = re.compile(_BLANK, re.IGNORECASE)
_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_NUMBER = {
    "point": r"^[-+]?(([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d+)(\.\d*)?|\.\d+)(e[-+]?\d+)?$|^[-+]?inf$",
    "comma": r"^[-+]?(([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d*)?|,\d+)(e[-+]?\d+)?$|^[-+]?inf$",
}
_DECORATION = r"[\s\x{00A0}\x{202F}'\x{2019}$€£¥]"
_ACCOUNTANTS_MINUS = r"^\((\d.*)\)$|^(\d.*)-$"
SIZES = {"k": 1e3, "m": 1e6, "b": 1e9, "t": 1e12, "万": 1e4, "萬": 1e4, "亿": 1e8, "億": 1e8}
PERCENT = {"%": 0.01}
_RATIO = re.compile(r"(\d+(?:\.\d+)?)\s*(?::|/|-?for-?)\s*(\d+(?:\.\d+)?)", re.IGNORECASE)
_SAMPLE_ROWS = 100  # which mostly settle the decimal mark; a later number that disagrees is an error either way


class CellError(ValueError):
    """A fault in a table. The reader adds the file's name, and the row's symbol and date."""

    def __init__(self, problem: str, row: int | None = None) -> None:
        super().__init__(problem)
        self.row = row


def to_text(column: pa.ChunkedArray) -> pd.Categorical:
    """A dictionary column as categories, missing where it is empty."""
    values, codes = distinct_texts(column)
    for position, value in enumerate(values):
        if re.search(r"[\x00-\x1f]", value):
            raise CellError(f"{value!r} has a control character in it", int((codes == position).argmax()))
    if all(value.isdigit() for value in values if value) and max(map(len, values)) == 6:
        values = [value and value.zfill(6) for value in values]  # a spreadsheet turns 000001 into 1
    used = np.zeros(len(values), bool)
    used[codes] = True
    labels = pd.Categorical([value if value and is_used else None for value, is_used in zip(values, used, strict=True)])
    return pd.Categorical.from_codes(labels.codes[codes], labels.categories)


def decimal_mark(columns: Mapping[str, pa.ChunkedArray]) -> str:
    """The file's decimal mark: a point, unless some number can only be read with a decimal comma."""
    texts = [column for column in columns.values() if is_text(column)]
    if not any(_holds(column, b",") for column in texts):
        return "point"
    return _mark_shown([column[:_SAMPLE_ROWS] for column in texts], last_word=False) or _mark_shown(texts) or "point"


def _mark_shown(texts: list[pa.ChunkedArray], last_word: bool = True) -> str | None:
    """The mark that more of the numbers need, or None if they all fit both."""
    cells = _undecorated(pa.chunked_array([chunk.cast(pa.string()) for column in texts for chunk in column.chunks]))
    cells = _without_suffix(cells, SIZES | PERCENT)
    fits = {mark: pc.match_substring_regex(cells, pattern) for mark, pattern in _NUMBER.items()}
    only_point = pc.sum(pc.and_not(fits["point"], fits["comma"])).as_py()
    only_comma = pc.sum(pc.and_not(fits["comma"], fits["point"])).as_py()
    unclear = cells.filter(pc.and_(fits["point"], pc.match_substring(cells, ",")))
    if only_point == only_comma == 0 and len(unclear) and last_word:
        raise CellError(
            f"the comma in {unclear[0]} could mark thousands or decimals; set data.decimal to point or comma"
        )
    if only_comma > only_point:
        return "comma"
    return "point" if only_point else None


def to_numbers(
    name: str, column: pa.ChunkedArray, mark: str, suffixes: Mapping[str, float] | None = None
) -> pa.ChunkedArray:
    """A column as numbers. They may end in one of the `suffixes`, which multiplies them, as in 2.5M."""
    if not is_text(column):
        return column
    if mark == "point" or not _holds(column, b"."):
        try:
            blank = pc.equal(column, "")
            cells = column if mark == "point" else pc.replace_substring(column, ",", ".")
            return (pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells).cast(pa.float64())
        except pa.ArrowInvalid:
            pass  # only files with dressed-up numbers pay for the slow way
    cells = _undecorated(column)
    for word, digit in _FLAGS.items():
        cells = pc.if_else(pc.equal(cells, word), digit, cells)
    cells = pc.if_else(pc.match_substring_regex(cells, _BLANK), None, cells)
    multiples = 1.0
    if suffixes:
        positions = pc.index_in(pc.utf8_slice_codeunits(cells, -1), pa.array(list(suffixes)))
        multiples = pc.fill_null(pc.take(pa.array(list(suffixes.values())), positions), 1.0)
        cells = _without_suffix(cells, suffixes)
    row = pc.index(pc.match_substring_regex(cells, _NUMBER[mark]), False).as_py()
    if row >= 0:
        raise CellError(f"the {name} {column[row].as_py()!r} is not a number with a decimal {mark}", row)
    cells = pc.replace_substring(cells, "," if mark == "point" else ".", "")
    return pc.multiply(pc.replace_substring(cells, ",", ".").cast(pa.float64()), multiples)


def to_split_ratios(column: pa.ChunkedArray, mark: str) -> pa.ChunkedArray | None:
    """New shares for each old one, also from `2:1` or `3-for-2`. None for a column of words, such as train and test."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.string())
    if not is_text(column) or not len(column):
        return column
    texts, codes = distinct_texts(encoded(column))
    if all(text.replace("_", "").isalpha() or is_blank(text) for text in texts):
        return None
    for position, text in enumerate(texts):
        if (ratio := _RATIO.fullmatch(text)) and float(ratio[2]):
            number = str(float(ratio[1]) / float(ratio[2]))
            texts[position] = number if mark == "point" else number.replace(".", ",")
    return to_numbers("split", pa.chunked_array([pa.array(texts).take(codes)]), mark)


def is_blank(text: str) -> bool:
    return bool(_BLANK_TEXT.match(text))


def encoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column as a dictionary of texts, which stores each distinct value once."""
    cells = column if pa.types.is_dictionary(column.type) else pc.dictionary_encode(column)
    return cells.cast(pa.dictionary(pa.int32(), pa.string()))


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def _holds(column: pa.ChunkedArray, mark: bytes) -> bool:
    return any(mark in bytes(chunk.buffers()[2] or b"") for chunk in column.chunks)


def _without_suffix(cells: pa.ChunkedArray, suffixes: Mapping[str, float]) -> pa.ChunkedArray:
    return pc.replace_substring_regex(cells, rf"(\d)[{''.join(suffixes)}]$", r"\1")


def _undecorated(column: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.replace_substring(
        pc.replace_substring_regex(pc.utf8_normalize(column, "NFKC"), _DECORATION, ""), "\u2212", "-"
    )
    return pc.utf8_lower(pc.replace_substring_regex(cells, _ACCOUNTANTS_MINUS, r"-\1\2"))


def distinct_texts(column: pa.ChunkedArray) -> tuple[list[str], Integers]:
    """A dictionary column's texts, and each row's position among them. Few values repeat millions of times."""
    cells = column.unify_dictionaries().combine_chunks()
    texts = [(text or "").strip("\0").strip() for text in cells.dictionary.to_pylist()]
    return [*texts, ""], cells.indices.fill_null(len(texts)).to_numpy()
