"""The round as a whole: figures that plot over rounds, and the checks.

The asset has no partitions, since one shard's passing check would hide another's failure.
"""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import dagster as dg

from crawl_assets.assets import GROUP, stored_documents
from crawl_resources import CrawlResource
from crawl_resources.partitions import ROUND_TAG
from crawl_sensors.alerts import COMMITTED_ROUND, FAILED_CHECKS
from roundcrawl.errors import CrawlError
from roundcrawl.rounds.review import Check, Review, review

_SHOWN_FAULTS = 10
_WARNINGS = (Check.ERROR_RATE, Check.HOT_PAGES)  # the web can cause these; the others are faults of the crawl
_CHECKS = {
    Check.POLITENESS: "No recorded request broke a host's delay or connections, or the cap of an address.",
    Check.COUNTS: "Each stage's counts agree with those of the stage before, and with the rows in the store.",
    Check.ERROR_RATE: "The share of requests that failed is at most the setting max_error_rate.",
    Check.HOT_PAGES: "Every hot page has been checked within the hour.",
}


@dg.multi_asset(
    specs=[
        dg.AssetSpec(
            COMMITTED_ROUND,
            description="The last committed round: its pages, errors and duration, with coverage and freshness.",
            # The default, every partition, has Dagster look each one up in every round.
            deps=[dg.AssetDep(stored_documents, partition_mapping=dg.LastPartitionMapping())],
            group_name=GROUP,
            kinds={"duckdb"},
            skippable=True,
        )
    ],
    check_specs=[
        dg.AssetCheckSpec(check.value, asset=COMMITTED_ROUND, description=text) for check, text in _CHECKS.items()
    ],
    can_subset=True,
)
def committed_round(context: dg.AssetExecutionContext, roundcrawl: CrawlResource) -> Iterator[Any]:
    try:
        store = roundcrawl.store()
        head = store.head()
        is_open = int(context.run.tags.get(ROUND_TAG, -1)) > head.round  # other shards have yet to finish
        if head.round < 0 and is_open:
            return
        if head.round < 0:
            raise CrawlError("no round has been committed yet: launch the start_round job")
        found = review(store, head)
    except CrawlError as error:
        raise dg.Failure(str(error)) from error
    if context.selected_asset_keys and not is_open:
        yield dg.MaterializeResult(asset_key=COMMITTED_ROUND, metadata=_metadata(found) | {"store": head.store_id})
    for key in sorted(context.selected_asset_check_keys):
        check = Check(key.name)
        yield dg.AssetCheckResult(
            check_name=key.name,
            passed=not found.faults[check],
            severity=dg.AssetCheckSeverity.WARN if check in _WARNINGS else dg.AssetCheckSeverity.ERROR,
            metadata={"round": found.round} | ({"faults": _text(found.faults[check])} if found.faults[check] else {}),
        )


def _metadata(found: Review) -> dict[str, Any]:
    metadata: dict[str, Any] = {"round": found.round}
    metadata |= {name: round(figure, 4) for name, figure in found.figures.items()}
    if found.worst_hosts:
        # A table, unlike Markdown, shows a crawled name as the text that it is.
        types = {"host": "string", "errors": "int", "requests": "int", "commonest": "string"}
        metadata["worst_hosts"] = dg.MetadataValue.table(
            [dg.TableRecord(asdict(host)) for host in found.worst_hosts], dg.TableSchema.from_name_type_dict(types)
        )
    if failed := {check.value: _text(faults) for check, faults in found.faults.items() if faults}:
        metadata[FAILED_CHECKS] = dg.MetadataValue.json(failed)
    return metadata


def _text(faults: list[str]) -> str:
    more = len(faults) - _SHOWN_FAULTS
    return "; ".join(faults[:_SHOWN_FAULTS]) + (f"; and {more:,} more" if more > 0 else "")
