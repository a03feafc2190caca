"""What the crawl remembers of renders, and of the resources that they load. store/schema/ describes each field."""

from dataclasses import dataclass
from enum import StrEnum

from roundcrawl.model.records import Record, Url

RENDERED_MARK = ".rendered-"  # in an `answer_hash`, between the hash of the body as served and that of its render
CUT_MARK = b"<!--roundcrawl: cut-->"  # ends the HTML of a page that was still growing, so that a new parse knows it too


class RenderState(StrEnum):
    WAITING = "waiting"
    RENDERED = "rendered"
    NOINDEX = "noindex"
    FAILED = "failed"


@dataclass(frozen=True)
class Render(Record):
    """How a page's latest render ended."""

    url_id: int
    url: str
    host: str
    passes: int
    state: str = RenderState.WAITING
    detail: str | None = None


@dataclass(frozen=True)
class Resource(Record):
    """The latest answer to a request of a page's script."""

    url_id: int
    url: str
    host: str
    fetched_at: float
    status: int | None = None
    error: str | None = None
    location: str | None = None
    answer_hash: str | None = None
    body_round: int | None = None


def was_rendered(url: Url) -> bool:
    """Whether the URL's live page has come from a render."""
    return RENDERED_MARK in (url.answer_hash or "")
