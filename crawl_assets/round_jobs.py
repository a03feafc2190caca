"""The two halves of a round as jobs, and how one process runs them.

Within a run Dagster does not hold dedup_set back until every shard has its links, hence two jobs.
"""

from functools import lru_cache

import dagster as dg

from crawl_assets.assets import dedup_set, extracted_links, stored_documents
from crawl_assets.committed_round import committed_round
from crawl_assets.rendering import fetch_assets
from crawl_assets.run_history import forget_old_runs
from crawl_resources.crawl import RESOURCE_KEY, RunningCrawl
from crawl_resources.partitions import IN_PROCESS_TAG, register, run_tags
from roundcrawl.errors import CrawlError
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.next_step import Fetch, Merge, next_step
from roundcrawl.rounds.runner import Runner

MERGE_ASSETS = [dedup_set, stored_documents, committed_round]

fetch_round = dg.define_asset_job(
    "fetch_round",
    dg.AssetSelection.assets(extracted_links).upstream(),
    description="The first half of a round, in which each shard works on its own.",
    executor_def=dg.in_process_executor,
)
merge_round = dg.define_asset_job(
    "merge_round",
    MERGE_ASSETS,
    description="The second half of a round, which needs the links of all shards and ends in the commit.",
    executor_def=dg.in_process_executor,
)


def run_round(instance: dg.DagsterInstance, runner: Runner) -> None:
    """Finish the open round, or else run a new one, as Dagster runs in this process. The caller has the crawl lease."""
    store = runner.store
    round_ = open_round(store)
    register(instance, round_.head)
    forget_old_runs(instance, round_.head.store_id)
    while isinstance(step := next_step(store, 0), Fetch | Merge) and step.round == round_.number:
        job = _definitions(runner).resolve_job_def((fetch_round if isinstance(step, Fetch) else merge_round).name)
        try:
            job.execute_in_process(
                instance=instance,
                tags=run_tags(round_.head, step.round, step.shards) | {IN_PROCESS_TAG: "true"},
                run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            )
        except dg.Failure as failure:
            if isinstance(failure.__cause__, CrawlError):
                raise failure.__cause__ from None
            raise


@lru_cache(maxsize=1)
def _definitions(runner: Runner) -> dg.Definitions:
    return dg.Definitions(
        assets=[*fetch_assets(runner.store.settings.renders), *MERGE_ASSETS],
        jobs=[fetch_round, merge_round],
        resources={RESOURCE_KEY: RunningCrawl(runner)},
    )
