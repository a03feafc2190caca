"""What sites have said of the uses of their pages."""

from roundcrawl.store.manifests import Stage
from roundcrawl.store.schema.columns import HOST, ROUND, SHARD, URL_ID
from roundcrawl.store.schema.table import Column, Retention, Table

USE_ANSWERS = Table(
    "use_answers",
    "The answer for each use of a page. A page has no row until something is said of it.",
    (
        URL_ID,
        HOST,
        Column("answers", "STRUCT(use VARCHAR, answer VARCHAR, source VARCHAR, rule VARCHAR)[]", "As in `uses`."),
        SHARD,
        ROUND,
    ),
    written_by=(Stage.LINKS,),
    retention=Retention.LATEST,
    page_text=False,
    key="url_id",
    sharded=True,
    order="host, url_id",
)
