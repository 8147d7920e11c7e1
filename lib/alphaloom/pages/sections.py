"""A page as sections of blocks. The macro `section` of parts.html.jinja draws each block by its `kind`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

from alphaloom.pages.tables import Card


class Block(Protocol):
    """A chart, a table, or one of the blocks below."""

    kind: ClassVar[str]


@dataclass(frozen=True)
class Section:
    """A titled part of a page. A block that is None is left out."""

    title: str
    blocks: Sequence[Block | None]


@dataclass(frozen=True)
class Heading:
    """A title within a section."""

    text: str
    kind: ClassVar[str] = "heading"


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str
    kind: ClassVar[str] = "text"


@dataclass(frozen=True)
class Verdict:
    """A conclusion, whose first sentence stands out, with its `limits` beside it."""

    sentences: Sequence[str]
    limits: Sequence[str] = ()
    kind: ClassVar[str] = "verdict"


@dataclass(frozen=True)
class Cards:
    """A row of headline figures."""

    cards: Sequence[Card]
    kind: ClassVar[str] = "cards"


@dataclass(frozen=True)
class Definitions:
    """Texts by their names: terms with their meanings, or facts."""

    entries: Mapping[str, str]
    kind: ClassVar[str] = "definitions"
