"""Leaves a team's own assets and runs alone, on the instance that $DAGSTER_HOME names."""

import re
import time
from collections.abc import Iterable

import dagster as dg

from crawl_assets.in_process.home import given_home
from crawl_resources.names import ASSETS, DOCUMENTS, Names
from roundcrawl.errors import CrawlError

_RECENT_RUNS = 100
_HEARTBEAT_SECONDS = 90  # a daemon sends one every 30


def names_on(instance: dg.DagsterInstance) -> Names:
    """Return names that avoid a team's assets. A key that others use gets the prefix, as does a new `documents`."""
    if not given_home():
        return Names()
    prefixed = set()
    for asset in ASSETS:
        key = Names().key(asset)
        if len(key.path) > 1:
            continue
        events = [
            record.event_log_entry
            for fetch in (instance.fetch_materializations, instance.fetch_observations)
            for is_oldest in (True, False)
            for record in fetch(key, 1, ascending=is_oldest).records
        ]
        if not all(map(_is_of_a_crawl, events)) or (asset == DOCUMENTS and not events):
            prefixed.add(str(asset))
    return Names(prefixed=frozenset(prefixed))


def require_no_other_work(instance: dg.DagsterInstance, location: str) -> None:
    """Refuse an instance that serves other code locations, since our daemon would fail their queued runs."""
    if not given_home():
        return

    def has_others(runs: Iterable[dg.DagsterRun]) -> bool:
        return any(run.remote_job_origin and run.remote_job_origin.location_name != location for run in runs)

    heartbeats = instance.get_daemon_heartbeats().values()
    has_daemon = any(beat.timestamp > time.time() - _HEARTBEAT_SECONDS for beat in heartbeats)
    queued = instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.QUEUED]))
    if has_others(queued) or (has_daemon and has_others(instance.get_runs(limit=_RECENT_RUNS))):
        raise CrawlError(
            "the instance in $DAGSTER_HOME is at work for other code locations, whose runs this UI's daemon would "
            "fail. Unset DAGSTER_HOME, or add the crawl to your own Dagster project"
        )


def _is_of_a_crawl(entry: dg.EventLogEntry) -> bool:
    event = entry.asset_materialization or entry.asset_observation
    return event is not None and (
        any(tag.startswith("roundcrawl/") for tag in event.tags or {})  # documents
        or {"round", "store"} <= event.metadata.keys()  # committed_round
        or re.fullmatch(r"\d{6,}\|\d{3,}", event.partition or "") is not None  # a stage
    )
