"""The registry of tables: the one definition behind files, SQL and docs/tables.md.

Every row carries the round that wrote it. A table with a key holds state: of the rows with one key, that of the
highest round counts. Any other table only grows, until compaction drops what has expired.
"""

from roundcrawl.store.schema.bookkeeping import CONTROLS, COVERAGE, STAGES, SUFFIXES
from roundcrawl.store.schema.columns import TIME
from roundcrawl.store.schema.documents import (
    BUCKET_POSTS,
    BUCKETS,
    CATALOG,
    CHANGES,
    CHUNK_CHANGES,
    CHUNKS,
    DRAFTS,
    HOLDS,
    MEETINGS,
    OUTLINKS,
    PAGES,
    TEMPLATES,
)
from roundcrawl.store.schema.fetching import ADDRESS_ASKERS, FETCHES, HOSTS, PINGS, RENDERED, RENDERS, RESPONSES
from roundcrawl.store.schema.known_urls import (
    COVERAGE_COUNTS,
    DISCOVERIES,
    DUE_TIMES,
    FRONTIER,
    HOST_TOTALS,
    LINK_UPDATES,
    SEEDS,
    URL_INDEX,
    URLS,
)
from roundcrawl.store.schema.table import Column, Table

TABLES = {
    table.name: table
    for table in (
        *(URLS, FRONTIER, HOSTS, SEEDS, SUFFIXES, PINGS, FETCHES, RESPONSES, PAGES, OUTLINKS),
        *(DISCOVERIES, CATALOG, CHANGES, CONTROLS, STAGES, COVERAGE, RENDERS, RENDERED, HOLDS),
        *(CHUNKS, CHUNK_CHANGES, TEMPLATES, LINK_UPDATES, URL_INDEX, HOST_TOTALS, DUE_TIMES),
        *(DRAFTS, BUCKETS, BUCKET_POSTS, MEETINGS, ADDRESS_ASKERS),
    )
}

__all__ = [
    "ADDRESS_ASKERS",
    "BUCKETS",
    "BUCKET_POSTS",
    "CATALOG",
    "CHANGES",
    "CHUNKS",
    "CHUNK_CHANGES",
    "CONTROLS",
    "COVERAGE",
    "COVERAGE_COUNTS",
    "DISCOVERIES",
    "DRAFTS",
    "DUE_TIMES",
    "FETCHES",
    "FRONTIER",
    "HOLDS",
    "HOSTS",
    "HOST_TOTALS",
    "LINK_UPDATES",
    "MEETINGS",
    "OUTLINKS",
    "PAGES",
    "PINGS",
    "RENDERED",
    "RENDERS",
    "RESPONSES",
    "SEEDS",
    "STAGES",
    "SUFFIXES",
    "TABLES",
    "TEMPLATES",
    "TIME",
    "URLS",
    "URL_INDEX",
    "Column",
    "Table",
]
