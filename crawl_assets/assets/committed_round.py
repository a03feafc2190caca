"""The round as a whole: figures that plot over rounds, and the checks.

The asset has no partitions, since one shard's passing check would hide another's failure.
"""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from crawl_assets.events.reporter import Reporter
from crawl_assets.events.rounds import CHECKS, check_results, round_metadata
from crawl_assets.running.steps import reporting_errors
from crawl_resources.crawl import crawl_of
from crawl_resources.names import COMMITTED_ROUND, START_JOB, Names
from crawl_resources.partitions import ROUND_TAG, SHARDS_TAG
from crawl_resources.seeds import require_seeds
from roundcrawl.errors import CrawlError
from roundcrawl.query.followers import catch_up_followers
from roundcrawl.rounds.review import review
from roundcrawl.store.manifests import Stage


def after_stages(names: Names) -> dg.AssetDep:
    """Return a dependency on the last stage's last partition. By default, each run would look up every one."""
    return dg.AssetDep(names.key(Stage.DOCUMENTS), partition_mapping=dg.LastPartitionMapping())


def committed_round(names: Names) -> dg.AssetsDefinition:
    """Define the asset that shows the last round's figures, and carries its checks."""
    key = names.key(COMMITTED_ROUND)

    @dg.multi_asset(
        name=key.to_python_identifier(),
        specs=[
            dg.AssetSpec(
                key,
                description="The last committed round: its pages, errors and duration, with coverage and freshness.",
                deps=[after_stages(names)],
                group_name=names.group,
                kinds={"duckdb"},
                skippable=True,
            )
        ],
        check_specs=[
            dg.AssetCheckSpec(check.value, asset=key, description=text) for check, (_, text) in CHECKS.items()
        ],
        can_subset=True,
        required_resource_keys={names.resource},
    )
    def asset(context: dg.AssetExecutionContext) -> Iterator[Any]:
        with reporting_errors():
            store = crawl_of(context, names).store()
            require_seeds(names, store)
            head = store.head()
            is_open = int(context.run.tags.get(ROUND_TAG, -1)) > head.round  # other shards have yet to finish
            if is_open or (head.round < 0 and head.plan):
                return
            if head.round < 0:
                raise CrawlError(f"no round has been committed yet: launch the {names.of(START_JOB)} job")
            if is_news := bool(context.selected_asset_keys):  # a check alone writes nothing
                catch_up_followers(store)  # the run that committed the round may not have got that far
            found = review(store, head)
            if is_news:
                reporter = Reporter.outside_runs(context.instance, names, store)
                reporter.report_missed_stages(head, except_round=head.round if ROUND_TAG in context.run.tags else None)
                if SHARDS_TAG not in context.run.tags:  # a fleet leaves what goes through all shards to commit_sensor
                    reporter.report_documents()
        if is_news:
            yield dg.MaterializeResult(asset_key=key, metadata=round_metadata(found, head))
        selected = {check.name for check in context.selected_asset_check_keys}
        yield from (
            dg.AssetCheckResult(**result) for result in check_results(found) if result["check_name"] in selected
        )

    return asset
