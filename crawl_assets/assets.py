"""The five assets. Each finds its partitions, calls its stage, and shows what the stage reports."""

import warnings
from collections import defaultdict
from typing import Any

import dagster as dg

from crawl_resources import CrawlResource
from crawl_resources.partitions import PARTITIONS, partition_key, round_and_shard
from roundcrawl.errors import CrawlError
from roundcrawl.operate.controls import Operator
from roundcrawl.operate.upkeep import reprocess
from roundcrawl.store.manifests import Output, Stage

GROUP = "roundcrawl"

with warnings.catch_warnings():
    warnings.simplefilter("ignore", dg.BetaWarning)
    _ALL_SHARDS = dg.MultiPartitionMapping(
        {"round": dg.DimensionPartitionMapping("round", dg.IdentityPartitionMapping())}
    )


@dg.asset(partitions_def=PARTITIONS, group_name=GROUP, kinds={"parquet", "duckdb"})
def frontier_snapshot(context: dg.AssetExecutionContext, roundcrawl: CrawlResource) -> None:
    """The URLs that the shard is to fetch in this round, once seeds, hints and controls are taken in."""
    run_stage(context, roundcrawl, Stage.FRONTIER)


@dg.asset(partitions_def=PARTITIONS, group_name=GROUP, kinds={"parquet"}, deps=[frontier_snapshot])
def fetch_batch(context: dg.AssetExecutionContext, roundcrawl: CrawlResource) -> None:
    """The shard's requests, with their headers and bodies. Materializing a finished batch again sends none."""
    run_stage(context, roundcrawl, Stage.FETCH)


@dg.asset(partitions_def=PARTITIONS, group_name=GROUP, kinds={"parquet", "duckdb"}, deps=[fetch_batch])
def extracted_links(context: dg.AssetExecutionContext, roundcrawl: CrawlResource) -> None:
    """The text and links of the batch's pages, each link addressed to the shard that owns its host."""
    run_stage(context, roundcrawl, Stage.LINKS)


@dg.asset(
    partitions_def=PARTITIONS,
    group_name=GROUP,
    kinds={"parquet", "duckdb"},
    deps=[dg.AssetDep(extracted_links, partition_mapping=_ALL_SHARDS)],
)
def dedup_set(context: dg.AssetExecutionContext, roundcrawl: CrawlResource) -> None:
    """The URLs that are new or changed, from the links of all shards, and which pages are copies."""
    run_stage(context, roundcrawl, Stage.DEDUP)


@dg.asset(partitions_def=PARTITIONS, group_name=GROUP, kinds={"parquet"}, deps=[dedup_set])
def stored_documents(context: dg.AssetExecutionContext, roundcrawl: CrawlResource) -> None:
    """The documents that the round added, changed or removed. The last shard to finish commits the round.

    A backfill derives the round's pages again from their stored bodies, if the extractor has changed.
    """
    run_stage(context, roundcrawl, Stage.DOCUMENTS)


def run_stage(context: dg.AssetExecutionContext, crawl: CrawlResource, stage: Stage) -> None:
    rounds = defaultdict(list)
    for number, shard in map(round_and_shard, context.partition_keys):
        rounds[number].append(shard)
    try:
        with crawl.runner() as runner:
            past = [number for number in rounds if number <= runner.store.head().round]
            if past and stage in (Stage.LINKS, Stage.DOCUMENTS):
                stale = reprocess(runner, Operator(runner.store, "backfill", f"run {context.run.run_id}"), past)
                context.log.info(f"Derived {stale} pages again from their stored bodies.")
            for number, shards in sorted(rounds.items()):
                for shard, output in runner.run(stage, number, shards).items():
                    context.add_asset_metadata(metadata_of(output), partition_key=partition_key(number, shard))
    except CrawlError as error:
        raise dg.Failure(str(error)) from error


def metadata_of(output: Output) -> dict[str, Any]:
    figures = {"dagster/row_count" if name == "rows" else name: count for name, count in output.counts.items()}
    metadata: dict[str, Any] = {name: dg.MetadataValue.int(count) for name, count in figures.items()}
    metadata["duration_seconds"] = dg.MetadataValue.float(round(output.finished_at - output.started_at, 3))
    if output.worst_hosts:
        # A table, unlike Markdown, shows a crawled name as the text that it is.
        records = [dg.TableRecord({"host": host, "errors": errors}) for host, errors in output.worst_hosts.items()]
        columns = [dg.TableColumn("host"), dg.TableColumn("errors", "int")]
        metadata["worst_hosts"] = dg.MetadataValue.table(records, dg.TableSchema(columns))
    return metadata
