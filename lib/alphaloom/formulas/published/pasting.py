"""Text as it comes from a PDF or a web page: typographic marks, comments, and formulas that run over lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
# Not Unicode's NFKC form, which would turn ten squared into 102.
_PLAIN = _FULL_WIDTH | {
    ord(mark): meaning
    for marks, meaning in [
        ("\u2010\u2011\u2012\u2013\u2014\u2015\u2212\ufe63", "-"),
        ("\u00d7\u2217\u22c5\u00b7", "*"),
        ("\u00f7\u2215", "/"),
        ("\u02c6", "^"),
        ("\u2264", "<="),
        ("\u2265", ">="),
        ("\u2260", "!="),
        ("\u2018\u2019", "'"),
        ("\u201c\u201d", '"'),
        ("\ufb01", "fi"),
        ("\u00ad\u200b\u200c\u200d\u2060\ufeff", ""),
    ]
    for mark in marks
}
_COMMENT = re.compile(r"(?is)/\*.*?(?:\*/|\Z)|(?<!alpha)(?<!alpha )#[^\n]*")
_OPEN_ENDED = tuple("+-*/^<>=?:,&|")
_ASSIGNMENT = re.compile(r"\s*[A-Za-z_]\w*\s*=(?!=)")


class Entry(NamedTuple):
    """One formula of a file: its first line's number, its label if it has one, and its text."""

    line: int
    label: str
    text: str


def plain(text: str) -> str:
    """The text with ASCII marks for typographic ones, and blanks for its comments."""
    return _COMMENT.sub(lambda comment: re.sub(r"[^\n]", " ", comment[0]), text.translate(_PLAIN))


def entries(text: str, label_pattern: str, has_assignments: bool) -> Iterator[Entry]:
    """A file's formulas. One with a label runs to the next label or blank line, and any other until it is complete."""
    first, label, lines, open_brackets = 0, "", list[str](), 0
    for number, line in enumerate(plain(text).splitlines(), 1):
        line = _unquoted(line.strip())
        found = re.match(label_pattern, line, re.IGNORECASE)
        if lines and (found or not _continues(lines[-1], line, bool(label), open_brackets, has_assignments)):
            yield Entry(first, label, " ".join(lines).strip().rstrip(","))
            lines = []
        if not line:
            continue
        if not lines:
            first, label, open_brackets = number, found[0].strip(" :") if found else "", 0
        lines.append(line[found.end() :] if found else line)
        open_brackets += line.count("(") - line.count(")")
    if lines:
        yield Entry(first, label, " ".join(lines).strip().rstrip(","))


def _unquoted(line: str) -> str:
    quoted = re.fullmatch(r"""(["'])(.*)\1,?""", line)
    return quoted[2] if quoted else line


def _continues(last: str, line: str, is_labelled: bool, open_brackets: int, has_assignments: bool) -> bool:
    if open_brackets > 0 or not last or line.startswith(tuple("*/^?:&|")):
        return True
    if last.endswith(";"):
        return has_assignments and bool(_ASSIGNMENT.match(last[:-1].rpartition(";")[2]))
    return last.rstrip(",").endswith(_OPEN_ENDED) or (is_labelled and bool(line))
