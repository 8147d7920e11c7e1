"""The hypothesis and the formulas in a reply, however it is laid out. A reply is only ever parsed."""

import re

_LONGEST_REPLY = 100_000
_LONGEST_HYPOTHESIS = 400
_LONGEST_FORMULA = 500
_FIELD = re.compile(r"\$[A-Za-z]")
_HYPOTHESIS = re.compile(r"hypothesis\W{1,10}([^\n\"]+)", re.IGNORECASE)
# Labels, quotes, code marks, comments and table cells all end a formula.
_SEPARATORS = re.compile(r"""[\n`"';:#|]|(?<![<>=!])=(?!=)""")
_LIST_MARK = re.compile(r"^(\d+[.)]|[-*])\s+")


def answer_in(reply: str) -> str:
    """Without a reasoning model's thoughts."""
    return reply.rpartition("</think>")[2][:_LONGEST_REPLY]


def hypothesis_in(reply: str) -> str:
    """The hypothesis that a reply states, cut to a sentence's length."""
    found = _HYPOTHESIS.search(answer_in(reply))
    return found[1].strip()[:_LONGEST_HYPOTHESIS] if found else "(none given)"


def formulas_in(reply: str) -> list[str]:
    """Each distinct piece of a reply that names a field, and so may be a formula."""
    lines = (line for line in answer_in(reply).splitlines() if not _HYPOTHESIS.match(line.strip("#*- ")))
    pieces = (_LIST_MARK.sub("", piece.strip()).strip("*,. ") for piece in _SEPARATORS.split("\n".join(lines)))
    return list(dict.fromkeys(piece[:_LONGEST_FORMULA] for piece in pieces if _FIELD.search(piece)))
