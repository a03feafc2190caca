"""The partitions of a round's stages."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import dagster as dg

from crawl_assets.events.versions import extractor_version, version_tags
from crawl_resources.names import Names
from crawl_resources.partitions import partition_key
from roundcrawl.rounds.observer import Outputs
from roundcrawl.rounds.outputs import RENDERED_PAGES
from roundcrawl.settings import Settings
from roundcrawl.store.manifests import Output, Stage


def stage_events(
    names: Names, settings: Settings, stage: str, number: int, outputs: Outputs
) -> Iterator[dg.AssetMaterialization]:
    """Yield a materialization for each shard. The busiest comes last, as an asset's page shows the latest."""
    tags = {}
    if stage == Stage.LINKS:
        before = RENDERED_PAGES if settings.renders else Stage.FETCH
        tags = version_tags(code=extractor_version(settings), upstream=names.key(before))
    for shard, output in sorted(outputs.items(), key=lambda item: item[1].counts.get("rows", 0) if item[1] else 0):
        partition = partition_key(number, shard)
        dimensions = {f"dagster/partition/{name}": key for name, key in partition.keys_by_dimension.items()}
        metadata = metadata_of(output) if output else {}
        yield dg.AssetMaterialization(names.key(stage), metadata=metadata, partition=partition, tags=tags | dimensions)


def metadata_of(output: Output) -> dict[str, Any]:
    """Return a stage's counts, duration and worst hosts as the metadata of a partition."""
    # Not dagster/row_count, which the UI would show as the size of the whole asset.
    figures = {"dagster/partition_row_count" if name == "rows" else name: n for name, n in output.counts.items()}
    metadata: dict[str, Any] = {name: dg.MetadataValue.int(count) for name, count in figures.items()}
    metadata["duration_seconds"] = dg.MetadataValue.float(round(output.finished_at - output.started_at, 3))
    if output.worst_hosts:
        rows = [{"host": host, "errors": errors} for host, errors in output.worst_hosts.items()]
        metadata["worst_hosts"] = table(rows, {"host": "string", "errors": "int"})
    return metadata


def table(rows: Sequence[Mapping[str, Any]], types: Mapping[str, str]) -> dg.MetadataValue[Any]:
    """Return `rows` as table metadata, which shows crawled text as plain text where Markdown would not."""
    return dg.MetadataValue.table([dg.TableRecord(row) for row in rows], dg.TableSchema.from_name_type_dict(types))
