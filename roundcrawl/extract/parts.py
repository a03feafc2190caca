"""A document as a row of parts: the headings, paragraphs, lists, quotes, tables and code at its top level."""

from collections.abc import Sequence
from enum import IntEnum, StrEnum
from typing import NamedTuple

SEPARATOR = "\n\n"


class PartKind(IntEnum):
    TEXT = 0
    HEADING = 1
    TERM = 2
    CODE = 3
    TABLE = 4


class Part(NamedTuple):
    text: str  # empty for an image
    markdown: str
    kind: PartKind = PartKind.TEXT
    level: int = 0  # of a heading
    anchor: str = ""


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
    text: str
    reason: LeftOut
    element: str = ""  # a CSS selector for it, to start a `keep` rule from
    score: float | None = None


def text_of(parts: Sequence[Part]) -> str:
    return SEPARATOR.join([part.text for part in parts if part.text])


def markdown_of(parts: Sequence[Part]) -> str:
    return SEPARATOR.join([part.markdown for part in parts])


def anchors_of(parts: Sequence[Part]) -> list[str]:
    return [part.anchor for part in parts if part.kind is PartKind.HEADING]
