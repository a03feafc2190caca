"""The record of a page whose new answer may come from a broken site. store/schema/ describes each field."""

from dataclasses import dataclass
from enum import StrEnum

from roundcrawl.model.records import Record


class HoldState(StrEnum):
    NOTED = "noted"  # too few pages to mean anything yet, and the document is in no danger
    DOUBTED = "doubted"  # witnesses are being fetched to see whether the site works
    HELD = "held"  # part of a mass change
    PASSED = "passed"  # part of a mass change that has been accepted, and is still probed for a while
    ENDED = "ended"


@dataclass(frozen=True, kw_only=True)
class Hold(Record):
    url_id: int
    url: str
    host: str
    reason: str
    seen_at: float
    document: str | None = None
    target: str | None = None
    sketch: tuple[int, ...] = ()
    change_id: int = 0
    state: str = HoldState.NOTED
    since_at: float = 0
