"""The figures and checks of a committed round."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from crawl_assets.events.stages import table
from crawl_assets.events.versions import version_tags
from crawl_resources.names import COMMITTED_ROUND, Names
from crawl_sensors.alerts import FAILED_CHECKS
from roundcrawl.rounds.review import Check, RoundReview
from roundcrawl.store.manifests import Commit, Stage

_SHOWN_FAULTS = 10
# The web can cause a warning. An error is a fault of the crawl.
_WARN, _ERROR = dg.AssetCheckSeverity.WARN, dg.AssetCheckSeverity.ERROR
CHECKS = {
    Check.POLITENESS: (_ERROR, "No recorded request broke a host's delay or connections, or the cap of an address."),
    Check.COUNTS: (_ERROR, "Each stage's counts agree with those of the stage before, and with the rows in the store."),
    Check.ERROR_RATE: (_WARN, "The share of requests that failed is at most the setting max_error_rate."),
    Check.HELD: (_WARN, "No host has a mass change held, as it would while its site is broken."),
    Check.HOT_PAGES: (_WARN, "Every hot page has been checked within the hour."),
    Check.RULES: (_ERROR, "Site rules that used to match still do, and each of keep and drop matches a page."),
    Check.DELTA: (_ERROR, "The Delta table that the setting delta_table names, if any, is up to date."),
}


def round_events(names: Names, found: RoundReview, head: Commit) -> Iterator[Any]:
    """Yield the materialization of committed_round, and the result of each of its checks."""
    key = names.key(COMMITTED_ROUND)
    # A version of its own, as a run would give it, so that what depends on it is stale after each round.
    tags = version_tags(code=None, data=f"{head.store_id[:8]}-{found.round}", upstream=names.key(Stage.DOCUMENTS))
    yield dg.AssetMaterialization(key, metadata=round_metadata(found, head), tags=tags)
    yield from (dg.AssetCheckEvaluation(asset_key=key, **result) for result in check_results(found))


def round_metadata(found: RoundReview, head: Commit) -> dict[str, Any]:
    """Return a round's figures, worst hosts and failed checks as asset metadata."""
    metadata: dict[str, Any] = {"round": found.round, "store": head.store_id}
    metadata |= {name: round(figure, 4) for name, figure in found.figures.items()}
    if found.worst_hosts:
        types = {"host": "string", "errors": "int", "requests": "int", "commonest": "string"}
        metadata["worst_hosts"] = table([dict(zip(types, row, strict=True)) for row in found.worst_hosts], types)
    if failed := {check.value: _text(faults) for check, faults in found.faults.items() if faults}:
        metadata[FAILED_CHECKS] = dg.MetadataValue.json(failed)
    return metadata


def check_results(found: RoundReview) -> Iterator[dict[str, Any]]:
    """Yield, for each check of a round, the arguments of its Dagster result."""
    for check, (severity, _) in CHECKS.items():
        faults = found.faults[check]
        metadata = {"round": found.round} | ({"faults": _text(faults)} if faults else {})
        yield {"check_name": check.value, "passed": not faults, "severity": severity, "metadata": metadata}


def _text(faults: list[str]) -> str:
    more = len(faults) - _SHOWN_FAULTS
    return "; ".join(faults[:_SHOWN_FAULTS]) + (f"; and {more:,} more" if more > 0 else "")
