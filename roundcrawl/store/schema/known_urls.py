"""The known URLs, with what is derived from them, and the seeds and links that they come from."""

from roundcrawl.store.schema.columns import (
    DEPTH,
    DISCOVERED_FROM,
    HISTORY,
    HOPS,
    HOST,
    LASTMOD_AT,
    LINKER_BITS,
    NAMED_BY,
    PRIORITY,
    PURPOSE,
    ROUND,
    SHARD,
    TIME,
    URL,
    URL_ID,
)
from roundcrawl.store.schema.table import Column, Table

LINK_UPDATES = Table(
    "link_updates",
    "What later links have told of known URLs. A row counts for the older rows of `urls`, until they are all merged.",
    (
        URL_ID,
        HOST,
        DEPTH,
        HOPS,
        PRIORITY,
        LINKER_BITS,
        Column("discovered_from", "VARCHAR", "The URL that links to it, if that brought it nearer to a seed."),
        SHARD,
        ROUND,
    ),
    sharded=True,
    order="host, url_id",
    group_rows=16_384,
)

URLS = Table(
    "urls",
    "Every known URL: the frontier, and the set that links are de-duplicated against.",
    (
        URL_ID,
        URL,
        HOST,
        PURPOSE,
        Column("state", "VARCHAR", "`queued`, `fetched`, `redirected`, `failed` or `excluded`."),
        Column("reason", "VARCHAR", "Why it has no document or has not been fetched."),
        Column("detail", "VARCHAR", "The robots line, trap pattern, redirect target or error behind the reason."),
        DEPTH,
        HOPS,
        PRIORITY,
        LINKER_BITS,
        DISCOVERED_FROM,
        NAMED_BY,
        Column("in_sitemap", "BOOLEAN", "Whether a sitemap has listed it."),
        LASTMOD_AT,
        Column("first_seen_at", TIME, "When it became known."),
        Column("next_due_at", TIME, "When it is next to be fetched; null for never."),
        Column("hint", "VARCHAR", "What moved it up the queue: `operator`, `ping`, `sitemap`, `hot` or `probe`."),
        Column("attempts", "INTEGER", "Failed fetches in a row."),
        Column("status", "INTEGER", "The HTTP status of the last fetch."),
        Column("last_fetched_at", TIME, "When it was last requested."),
        Column("last_checked_at", TIME, "When the server last gave the page, or said that it is the same."),
        Column("etag", "VARCHAR", "The `ETag` header, as received."),
        Column("last_modified", "VARCHAR", "The `Last-Modified` header, as received."),
        Column("answer_hash", "VARCHAR", "A hash of the body and of the headers that bear on parsing it."),
        Column("content_hash", "VARCHAR", "That of its live page; null while it has none."),
        Column("values_hash", "VARCHAR", "A hash of that page's `fields` and records, if it has any.", since=2),
        *HISTORY,
        Column("change_rate_per_day", "DOUBLE", "The estimated rate of change."),
        SHARD,
        ROUND,
    ),
    key="url_id",
    sharded=True,
    order="last_fetched_at IS NULL, host, url_id",  # so that a host's revisits, and its queue, lie in few row groups
    group_rows=16_384,
    page_rows=1_024,
    updates=LINK_UPDATES,
)

URL_INDEX = Table(
    "url_index",
    "The known URLs of a large shard in the order of their ids, with what a link to one is compared with.",
    (
        URL_ID,
        Column(
            "place",
            "BIGINT",
            "4096 * `depth` + 16 * `hops` + 4 * its lane (as in `due_times`; 3 if never due) + 2 if it has a live "
            "page + 1 if its `purpose` is `page`. One column is three times as quick to read as five.",
        ),
        LINKER_BITS,
        Column("due_at", TIME, "Its `next_due_at`, if that was yet to come."),
        Column("is_new", "BOOLEAN", "Whether a link made it known in this round."),
        SHARD,
        ROUND,
    ),
    key="url_id",
    sharded=True,
    order="url_id",
    group_rows=65_536,
    is_derived=True,
)

HOST_TOTALS = Table(
    "host_totals",
    "Running totals over the known URLs of each host of a large shard, for coverage and for choosing a batch.",
    (
        HOST,
        *(
            Column(name, "BIGINT", "As in `coverage`.")
            for name in ("known", "fetched", "listed", "listed_fetched", "live", "overdue", "hot_overdue")
        ),
        Column("due_hinted", "BIGINT", "Hinted URLs that are due."),
        Column("due_revisits", "BIGINT", "Revisits that are due."),
        Column("due_discoveries", "BIGINT", "Discoveries that are due."),
        Column("best_hinted", "DOUBLE", "The highest priority among `due_hinted`."),
        Column("best_revisit", "DOUBLE", "The same among `due_revisits`."),
        Column("best_discovery", "DOUBLE", "The same among `due_discoveries`."),
        Column("due_at", TIME, "The earliest `next_due_at`."),
        Column("hinted_at", TIME, "The same among hinted URLs."),
        Column("sitemap_at", TIME, "The same among sitemaps, and the URLs that they hint at."),
        Column("ping_at", TIME, "The same among pinged URLs."),
        Column("hot_checked_at", TIME, "The earliest `last_checked_at` of a hot page."),
        Column("scanned_at", TIME, "When its URLs were last read."),
        Column("ages", "DOUBLE", "The seconds that had then passed since each live page was checked, summed."),
        Column("unchanged", "DOUBLE[]", "Live pages expected to be unchanged 2^n - 1 quarters of an hour later."),
        Column("counted_at", TIME, "What falls due after this time is in `due_times`, and not yet counted here."),
        SHARD,
        ROUND,
    ),
    key="host",
    sharded=True,
    order="host",
    group_rows=16_384,
    is_derived=True,
)

DUE_TIMES = Table(
    "due_times",
    "The URLs of a large shard that have yet to fall due, in the order in which they will.",
    (
        Column("due_id", "UBIGINT", "The `url_id`, with the bits of the time in microseconds flipped."),
        Column("due_at", TIME, "When it falls due."),
        HOST,
        Column("lane", "INTEGER", "0 if hinted, 1 for a revisit, 2 for a discovery; null if the time is withdrawn."),
        PRIORITY,
        Column("is_live", "BOOLEAN", "Whether it has a live page."),
        SHARD,
        ROUND,
    ),
    key="due_id",
    sharded=True,
    order="due_at",
    group_rows=16_384,
    is_derived=True,
)

FRONTIER = Table(
    "frontier",
    "The URLs chosen for a batch, with the columns of `urls`. Not kept after the round.",
    (*URLS.columns, Column("is_whole", "BOOLEAN", "Whether all that is due on its host was chosen.")),
    sharded=True,
)

SEEDS = Table(
    "seeds",
    "The seeds and where they redirect to, from which the scope follows.",
    (
        URL,
        HOST,
        Column("domain", "VARCHAR", "The registrable domain."),
        Column("opens", "BOOLEAN", "Typed as a local address, so that its host and port may be contacted."),
        Column("added_by", "VARCHAR", "The seed whose redirect made it one; null if it was typed.", since=2),
        Column("withdrawn_with", "VARCHAR", "Once it is no seed any more: the URL that `unseed` named.", since=2),
        SHARD,
        ROUND,
    ),
    key="url",
    sharded=True,
    order="domain",
)

DISCOVERIES = Table(
    "discoveries",
    "The distinct link targets of a round, sorted by the shard that they are addressed to. Not kept after the round.",
    (
        URL_ID,
        URL,
        HOST,
        PURPOSE,
        DEPTH,
        HOPS,
        LINKER_BITS,
        DISCOVERED_FROM,
        NAMED_BY,
        Column("listed_at", TIME, "When a sitemap that lists it was fetched."),
        LASTMOD_AT,
        Column("is_reread", "BOOLEAN", "As in `outlinks`."),
        SHARD,
        ROUND,
    ),
    is_exchanged=True,
    group_rows=10_000,
)
