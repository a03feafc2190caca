"""The crawl engine, and the calls that crawl and read a store from Python. It never imports Dagster."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

    from duckdb import DuckDBPyConnection

    from roundcrawl.operate.summary import Summary
    from roundcrawl.query.feed import Change, ChunkChange
    from roundcrawl.query.feed.reading import Since
    from roundcrawl.query.followers.search.hits import Hit

__all__ = ["changes", "chunk_changes", "connect", "crawl", "search"]


def crawl(
    seeds: str | Iterable[str] | None = None,
    store: str | os.PathLike[str] | None = None,
    config: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    max_pages: int | None = None,
    *,
    s3_client: Any = None,
) -> Summary:
    """Crawl from `seeds` until nothing is due, or for `max_pages` pages, and return the summary.

    `seeds` is one URL or host name, or many. With none, the crawl in `store`, a folder or an S3 URL, resumes.
    `config` and `settings` are the command's --config and --set. KeyboardInterrupt is raised once the work is saved.
    """
    from roundcrawl.operate import python_crawl

    return python_crawl.crawl(seeds, store, config, settings, max_pages, s3_client)


def connect(location: str | os.PathLike[str], *, s3_client: Any = None) -> DuckDBPyConnection:
    """A DuckDB connection with the views of the store in a folder or at `s3://bucket/prefix`.

    It shows the store as of its last commit: connect again to see later rounds. `s3_client` is a boto3 client.
    """
    from roundcrawl.query import connection
    from roundcrawl.store.store import Store

    return connection.connect(Store.at(os.fspath(location), s3_client=s3_client))


def changes(
    location: str | os.PathLike[str],
    after: str | None = None,
    text: bool = False,
    *,
    since: Since = None,
    diff: bool = False,
    s3_client: Any = None,
) -> Iterator[Change]:
    """The feed, from its start or from after the event with the cursor `after`, up to the last commit.

    `since`, such as "1d" or a datetime, takes the place of `after`.
    With `text`, an upsert has the title, text and Markdown of its own version, unless that has expired or been purged.
    With `diff`, one that changes a document has a unified diff from the version before.
    """
    from roundcrawl.query import feed
    from roundcrawl.store.store import Store

    return feed.changes(Store.at(os.fspath(location), s3_client=s3_client), after, since=since, text=text, diff=diff)


def chunk_changes(
    location: str | os.PathLike[str], after: str | None = None, *, since: Since = None, s3_client: Any = None
) -> Iterator[ChunkChange]:
    """The chunks that came and went, from the start, from after the cursor `after`, or `since` a time."""
    from roundcrawl.query import feed
    from roundcrawl.store.store import Store

    return feed.chunk_changes(Store.at(os.fspath(location), s3_client=s3_client), after, since=since)


def search(
    store: str | os.PathLike[str],
    query: str,
    limit: int = 10,
    *,
    host: str | None = None,
    kind: str | None = None,
    language: str | None = None,
    s3_client: Any = None,
) -> list[Hit]:
    """The chunks that best match `query`, as of the last commit. The index is first built or updated, if need be."""
    from roundcrawl.query.followers.search import hits

    filters = {"host": host, "kind": kind, "language": language}
    return hits.search(hits.store_at(os.fspath(store), s3_client), query, limit, filters)
