"""What the crawl records of itself."""

from roundcrawl.store.manifests import Stage
from roundcrawl.store.schema.columns import ROUND, SHARD, TIME
from roundcrawl.store.schema.table import Column, Retention, Table

CONTROLS = Table(
    "controls",
    "What operators asked for.",
    (
        Column("action", "VARCHAR", "The command's name."),
        Column("created_at", TIME, "When it was given."),
        Column("who", "VARCHAR", "Who gave it."),
        Column("reason", "VARCHAR", "Why."),
        Column("host", "VARCHAR", "The host that it concerns."),
        Column("urls", "VARCHAR[]", "The URLs that it concerns. A recrawl with no host and none covers all."),
        Column("delay_seconds", "DOUBLE", "The delay of a throttle."),
        Column("until_at", TIME, "When it ends by itself."),
        Column("shards", "INTEGER", "The shard count of a reshard."),
        Column("of_rounds", "INTEGER[]", "The rounds whose bodies a reprocess parses again."),
        ROUND,
    ),
    written_by=(),
    retention=Retention.FOREVER,
    page_text=False,
    group_rows=1_000,
)

STAGES = Table(
    "stages",
    "What each stage of each shard did.",
    (
        Column("stage", "VARCHAR", "The asset's name."),
        Column("started_at", TIME, "When the stage started."),
        Column("finished_at", TIME, "When it finished."),
        Column("counts", "MAP(VARCHAR, BIGINT)", "Its figures, by name."),
        SHARD,
        ROUND,
    ),
    written_by=(),
    retention=Retention.FOREVER,
    page_text=False,
)

COVERAGE = Table(
    "coverage",
    "Coverage and freshness at the end of each round: of the whole store, and of each host that the round touched.",
    (
        Column("host", "VARCHAR", "The host; null for the whole store."),
        Column("measured_at", TIME, "When the round was committed."),
        Column("known", "BIGINT", "Known page URLs that are not excluded."),
        Column("fetched", "BIGINT", "Those that have been requested."),
        Column("listed", "BIGINT", "Those that a sitemap lists."),
        Column("listed_fetched", "BIGINT", "The listed ones that have been requested."),
        Column("live", "BIGINT", "URLs that have a live page, copies included."),
        Column("mean_age_hours", "DOUBLE", "The mean time since a live page was checked."),
        Column("overdue", "BIGINT", "Live pages that are past their next visit."),
        Column("hot_overdue", "BIGINT", "Hot pages that have not been checked for an hour."),
        Column("share_current", "DOUBLE", "The estimated share of live pages that have not changed since their check."),
        Column(
            "stamp",
            "BIGINT",
            "For the whole store, a random number. It tells this round from one of the same number after a restore.",
            since=3,
        ),
        ROUND,
    ),
    written_by=(Stage.DOCUMENTS,),
    retention=Retention.FOREVER,
    page_text=False,
)

SUFFIXES = Table(
    "suffixes",
    "The public suffix list by which hosts are grouped into registrable domains, and so into shards.",
    (Column("rule", "VARCHAR", "A line of the list."), ROUND),
    written_by=(),
    retention=Retention.FOREVER,
    page_text=False,
)
