"""The feed of new, changed and removed documents."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from roundcrawl.query.feed.diffs import diff_versions
from roundcrawl.query.feed.reading import Since, read_feed
from roundcrawl.store.sql import query
from roundcrawl.store.store import Store

_EVENTS = "FROM changes WHERE round BETWEEN $first AND $last AND cursor > $after"


@dataclass(frozen=True)
class Change:
    """A row of the view `changes`, with its content and its diff if they were asked for and are stored."""

    cursor: str
    op: str
    doc_id: str
    url: str
    host: str
    reason: str
    content_hash: str | None
    round: int
    committed_at: datetime
    title: str | None = None
    text: str | None = None
    markdown: str | None = None
    diff: str | None = None
    comments: str | None = None
    kind: str | None = None


def changes(
    store: Store, after: str | None = None, *, since: Since = None, text: bool = False, diff: bool = False
) -> Iterator[Change]:
    """Yield the documents' events in order, from the start, from after a cursor or since a time."""
    events = partial(query, _EVENTS, after=after or "")
    rows = read_feed(store, "changes", after, since, events, ["texts"] * text + ["compared"] * diff)
    return (
        Change(**row, **next(iter(found["texts"]), {}), diff=diff_versions(found["compared"])) for row, found in rows
    )
