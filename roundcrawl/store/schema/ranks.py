"""What a ranking writes. It is no stage of a round, and commits its own files."""

from roundcrawl.store.schema.columns import HOST, ROUND, SHARD, URL_ID
from roundcrawl.store.schema.table import Column, Retention, Table

RANKS = Table(
    "ranks",
    "The latest ranking of the documents, and of the pages that were next in the queue. Each replaces all rows.",
    (
        URL_ID,
        HOST,
        Column("rank", "DOUBLE", "Its PageRank, scaled so that the documents have a mean of 1."),
        Column("inlinks", "INTEGER", "The other documents that link to it, with no `nofollow`."),
        Column("boost", "DOUBLE", "What its priority is multiplied by: 1 + ln(1 + `rank`)."),
        SHARD,
        ROUND,
    ),
    written_by=(),
    retention=Retention.LATEST,
    page_text=True,
    key="url_id",
    sharded=True,
    order="host, url_id",
    group_rows=16_384,
)
