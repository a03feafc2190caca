"""The five assets of a round, and rendered_pages. Each finds its partitions, calls its stage, and shows the report."""

import warnings
from collections import defaultdict
from contextlib import suppress

import dagster as dg

from crawl_assets.events.reporter import Reporter
from crawl_assets.events.stages import metadata_of
from crawl_assets.events.versions import extractor_version
from crawl_assets.running.rounds import RoundObserver
from crawl_assets.running.steps import reporting_errors, stopping_when_terminated
from crawl_resources.crawl import CrawlResource, crawl_of
from crawl_resources.names import Names
from crawl_resources.partitions import partition_key, partitions_of, register, round_and_shard
from crawl_resources.seeds import add_declared_seeds, require_seeds
from roundcrawl.errors import CrawlError
from roundcrawl.operate.controls import Operator
from roundcrawl.operate.upkeep import reprocess
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.outputs import RENDERED_PAGES, stage_names
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings import Settings
from roundcrawl.store.manifests import Stage

_DESCRIPTIONS = {
    Stage.FRONTIER: "The URLs that the shard is to fetch in this round, once seeds, hints and controls are taken in.",
    Stage.FETCH: "The shard's requests, with their headers and bodies. Materializing a finished batch sends none.",
    RENDERED_PAGES: "How many of the batch's pages had their scripts run, and for how many that failed.",
    Stage.LINKS: "The text and links of the batch's pages, each link addressed to the shard that owns its host.",
    Stage.DEDUP: "The URLs that are new or changed, from the links of all shards, and which pages are copies.",
    Stage.DOCUMENTS: "The documents that one round added, changed or removed in one shard. `documents` has them all."
    "\n\nA backfill derives the round's pages again from their stored bodies, if the extractor has changed.",
}

with warnings.catch_warnings():
    warnings.simplefilter("ignore", dg.BetaWarning)
    _ALL_SHARDS = dg.MultiPartitionMapping(
        {"round": dg.DimensionPartitionMapping("round", dg.IdentityPartitionMapping())}
    )


def stage_assets(names: Names, settings: Settings) -> list[dg.AssetsDefinition]:
    """Define one partitioned asset for each stage of a round, each depending on the one before."""
    stages = stage_names(settings)
    return [_asset(names, settings, stage, before) for before, stage in zip([None, *stages], stages, strict=False)]


def _asset(names: Names, settings: Settings, stage: str, before: str | None) -> dg.AssetsDefinition:
    mapping = _ALL_SHARDS if stage == Stage.DEDUP else None

    @dg.asset(
        key=names.key(stage),
        description=_DESCRIPTIONS[stage],
        deps=[dg.AssetDep(names.key(before), partition_mapping=mapping)] if before else None,
        partitions_def=partitions_of(names),
        group_name=names.group,
        kinds={"parquet"},
        code_version=extractor_version(settings) if stage == Stage.LINKS else None,
        required_resource_keys={names.resource},
    )
    def asset(context: dg.AssetExecutionContext) -> None:
        with reporting_errors():
            _materialize(context, names, crawl_of(context, names), stage)

    return asset


def _materialize(context: dg.AssetExecutionContext, names: Names, crawl: CrawlResource, stage: str) -> None:
    rounds = defaultdict(list)
    for number, shard in map(round_and_shard, context.partition_keys):
        rounds[number].append(shard)
    store = crawl.store()
    # Outside the run, which a backfill would otherwise credit with partitions that it never asked for.
    reporter = Reporter.outside_runs(context.instance, names, store)
    if stage == Stage.FRONTIER and 0 in rounds:
        add_declared_seeds(context.instance, names, store, crawl.seeds)
    require_seeds(names, store)
    if stage == Stage.FRONTIER and store.head().round < 0:
        register(context.instance, names, store, open_round(store).head)
    with Runner(store) as runner:
        past = [number for number in rounds if number <= store.head().round]
        if past and stage in (Stage.LINKS, Stage.DOCUMENTS):
            stale = reprocess(runner, Operator(store, "backfill", f"run {context.run.run_id}"), past)
            context.log.info(f"Derived {stale} pages again from their stored bodies.")
            if stale:
                reporter.catch_up()
        with stopping_when_terminated(context, runner.progress.stop):
            for number, shards in sorted(rounds.items()):
                for shard, output in runner.run_stage(stage, number, shards).items():
                    context.add_asset_metadata(metadata_of(output), partition_key=partition_key(number, shard))
            if runner.progress.stop.is_set() and (plan := store.head().plan) and plan.round in rounds:
                with suppress(CrawlError):  # another run is still fetching, and the round ends after it
                    runner.run_round(RoundObserver(reporter))
                    reporter.report_documents()
