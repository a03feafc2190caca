"""What revisits have shown of each host's noise."""

from roundcrawl.store.manifests import Stage
from roundcrawl.store.schema.columns import HOST, ROUND, SHARD
from roundcrawl.store.schema.table import Column, Retention, Table

NOISE = Table(
    "noise",
    "How each host's pages differed at their latest revisits, from which its noise is learned.",
    (
        HOST,
        Column(
            "revisits",
            "STRUCT(url_id UBIGINT, like_noise BIGINT[], like_news BIGINT[])[]",
            "For each revisit, hashes of the lines that moved as noise does, and of those that moved otherwise.",
        ),
        Column(
            "timed_steps",
            "STRUCT(key BIGINT, least INTEGER, most INTEGER)[]",
            "For each line whose one number has risen as hours or days have passed, its least and its greatest step.",
        ),
        Column("loud_key", "BIGINT", "The hash of a line that makes events on many pages."),
        Column("selector", "VARCHAR", "The `drop` that would leave that line out."),
        SHARD,
        ROUND,
    ),
    written_by=(Stage.LINKS,),
    retention=Retention.LATEST,
    page_text=("selector",),
    key="host",
    sharded=True,
    order="host",
    group_rows=1_000,
)
