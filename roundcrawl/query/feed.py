"""The feed of new, changed and removed documents.

A cursor is the round and the URL's id. A round has at most one event for a URL, and is committed whole and after all
earlier ones, so no event can ever appear behind a cursor that has been handed out.
"""

import marshal
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from roundcrawl.errors import InputError
from roundcrawl.query.connection import querying, streamed
from roundcrawl.store.sql import queries_beside, query
from roundcrawl.store.store import Store

_EVENTS_AT_ONCE = 20_000  # whole rounds are sorted together until they have so many
_sql = queries_beside(__file__)
_EVENTS = "FROM changes WHERE round BETWEEN $first AND $last AND cursor > $after"


@dataclass(frozen=True)
class Change:
    """A row of the view `changes`, with the title, text and Markdown if they were asked for and are stored."""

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


def changes(store: Store, after: str | None = None, *, text: bool = False) -> Iterator[Change]:
    """A missing store or a bad cursor is refused by the call, not by the first step of the iterator."""
    return _events(store, _spans(store, after), after or "", text)


def _spans(store: Store, after: str | None) -> list[tuple[int, int]]:
    if after is not None and not (isinstance(after, str) and re.fullmatch("[0-9]{8}-[0-9a-f]{16}", after)):
        raise InputError(f"{after!r:.80} is not a cursor: give the `cursor` of the last event that you handled")
    start = int(after[:8]) if after else 0
    with querying(store) as connection:
        if after and not connection.execute("FROM changes WHERE round = ? AND cursor = ?", [start, after]).fetchall():
            raise InputError(
                f"the feed of {store.blobs.location} has no cursor {after}: it is from another store, or from after "
                "the backup that this one was restored from"
            )
        counts = connection.execute(
            "SELECT round, count(*) FROM internal.changes WHERE round >= ? GROUP BY 1 ORDER BY 1", [start]
        ).fetchall()
    spans, events = [], 0
    for number, count in counts:
        events += count
        if events >= _EVENTS_AT_ONCE or number == counts[-1][0]:
            spans.append((start, number))
            start, events = number + 1, 0
    return spans


def _events(store: Store, spans: list[tuple[int, int]], after: str, text: bool) -> Iterator[Change]:
    for first, last in spans:
        events = query(_EVENTS, first=first, last=last, after=after)
        # Connected anew each time, so that a slow consumer is not left with files that compaction has replaced.
        with querying(store, bounded=True) as connection, tempfile.TemporaryFile() as texts:
            offsets = {}  # the texts wait in a file, since sorting them with their events takes too much memory
            for row in streamed(connection, _sql("feed/texts", events=events)) if text else ():
                offsets[row.pop("cursor")] = texts.tell()
                marshal.dump(row, texts)
            for row in streamed(connection, query("FROM events ORDER BY cursor", events=events)):
                if row["cursor"] in offsets:
                    texts.seek(offsets[row["cursor"]])
                    row |= marshal.load(texts)
                yield Change(**row)
