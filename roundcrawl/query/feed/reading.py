"""Reads a feed in order from a cursor, in bounded memory."""

import marshal
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from typing import Any, Literal

from roundcrawl.errors import InputError
from roundcrawl.model.times import parse_time
from roundcrawl.query.connection import querying, stream_rows
from roundcrawl.query.feed.positions import Position, is_in_history, read_position
from roundcrawl.store.sql import Relation, queries_beside, query
from roundcrawl.store.store import Store

Row = dict[str, Any]
View = Literal["changes", "chunk_changes"]
Since = str | date | timedelta | None

sql = queries_beside(__file__)
_EVENTS_AT_ONCE = 20_000  # whole rounds are sorted together until they have so many
_FIRST_ROUND_SINCE = """SELECT coalesce(min(round) FILTER (measured_at >= ?), max(round) + 1, 0)
    FROM internal.coverage WHERE host IS NULL"""
_CURSOR = "[0-9]{8}(-[0-9a-f]{12})?-[0-9a-f]{16}"
_CURSORS = {"changes": _CURSOR, "chunk_changes": _CURSOR + "-[0-9a-f]{6}"}


def read_feed(
    store: Store, view: View, after: str | None, since: Since, events: Callable[..., Relation], details: Sequence[str]
) -> Iterator[tuple[Row, dict[str, list[Row]]]]:
    """Yield each row of `events(first, last)`, with the rows that each query named in `details` has for its cursor.

    A missing store or a bad cursor is refused by the call, not by the first step of the iterator.
    """
    _require_cursor_of(view, after)
    if after is not None and since is not None:
        raise InputError("the feed starts either after a cursor or since a time: give only one of them")
    spans, end = _plan_spans(store, view, after, since)
    return (row for first, last in spans for row in _read_span(store, end, events(first=first, last=last), details))


def _require_cursor_of(view: View, after: str | None) -> None:
    if after is not None and not (isinstance(after, str) and re.fullmatch(_CURSORS[view], after)):
        if any(re.fullmatch(pattern, str(after)) for pattern in _CURSORS.values()):
            raise InputError(f"{after} is a cursor of the other feed: documents and chunks each have their own")
        raise InputError(f"{after!r:.80} is not a cursor: give the `cursor` of the last event that you handled")


def _plan_spans(store: Store, view: View, after: str | None, since: Since) -> tuple[list[tuple[int, int]], Position]:
    """Return the ranges of rounds to read at once, and the position at which the feed ends."""
    start = int(after[:8]) if after else 0
    with querying(store) as connection:
        if after and not connection.execute(f"FROM {view} WHERE round = ? AND cursor = ?", [start, after]).fetchall():
            raise InputError(
                f"the feed of {store.blobs.location} has no cursor {after}: it is from another store, or from after "
                "the backup that this one was restored from. To get in step again, empty whatever you keep from the "
                "feed, and read the feed from its start, with no cursor"
            )
        if since is not None:
            typed = f"{since.total_seconds()}s" if isinstance(since, timedelta) else str(since)
            [(start,)] = connection.execute(_FIRST_ROUND_SINCE, [parse_time(typed, "start time", ago=True)]).fetchall()
        end = read_position(connection)
        counts = connection.execute(
            f"SELECT round, count(*) FROM internal.{view} WHERE round >= ? GROUP BY 1 ORDER BY 1", [start]
        ).fetchall()
    spans, events = [], 0
    for number, count in counts:
        events += count
        if events >= _EVENTS_AT_ONCE or number == counts[-1][0]:
            spans.append((start, number))
            start, events = number + 1, 0
    return spans, end


def _read_span(
    store: Store, end: Position, events: Relation, details: Sequence[str]
) -> Iterator[tuple[Row, dict[str, list[Row]]]]:
    # Each span has a new connection, or a slow consumer would be left with files that compaction has replaced.
    with querying(store, bounded=True) as connection, tempfile.TemporaryFile() as texts:
        if not is_in_history(connection, end):
            raise InputError(f"{store.blobs.location} was replaced while its feed was read: ask again with your cursor")
        offsets = defaultdict(list)  # the texts wait in a file, since sorting them with events takes too much memory
        for name in details:
            for row in stream_rows(connection, sql(name, events=events)):
                offsets[row.pop("cursor")].append((name, texts.tell()))
                marshal.dump(row, texts)
        for row in stream_rows(connection, query("FROM events ORDER BY cursor", events=events)):
            found = defaultdict(list)
            for name, offset in offsets.get(row["cursor"], ()):
                texts.seek(offset)
                found[name].append(marshal.load(texts))
            yield row, found
