"""A document as a row of parts: the headings, paragraphs, lists, quotes, tables and code at its top level."""

from collections.abc import Sequence
from enum import IntEnum, StrEnum
from typing import NamedTuple

SEPARATOR = "\n\n"


class PartKind(IntEnum):
    """What a part is. The numbers are stored."""

    TEXT = 0
    HEADING = 1
    TERM = 2  # of a definition
    CODE = 3  # also a list or a quote that has code in it
    TABLE = 4


class Part(NamedTuple):
    """One top-level element of a document. Its text, Markdown, chunks and template all derive from its parts."""

    text: str  # empty for an image
    markdown: str
    kind: PartKind = PartKind.TEXT
    level: int = 0  # of a heading, from 1
    anchor: str = ""  # the fragment that links to a heading
    page: int | None = None  # from 1, in a file that has pages or slides
    code_lines: tuple[tuple[int, int], ...] = ()  # each code block in `markdown`, as the bounds of a slice of its lines
    overflow: int = 0  # how many characters at the end of `markdown` stand on the page after `page`


class LeftOut(StrEnum):
    """Why a block of a page is not in its document."""

    DROP_RULE = "drop"
    KEEP_RULE = "outside_keep"
    HIDDEN = "hidden"
    DIALOG = "dialog"
    CONTROL = "control"
    ADVERT = "advert"
    REPEAT = "repeat"
    LINKS = "links"
    LOW_SCORE = "low_score"


class Dropped(NamedTuple):
    """A block that was left out, as `try` shows it."""

    text: str
    reason: LeftOut
    element: str = ""  # a CSS selector for it, to start a `keep` rule from
    score: float | None = None


def text_of(parts: Sequence[Part]) -> str:
    """Join the parts as plain text."""
    return SEPARATOR.join([part.text for part in parts if part.text])


def markdown_of(parts: Sequence[Part]) -> str:
    """Join the parts as Markdown."""
    return SEPARATOR.join([part.markdown for part in parts])
