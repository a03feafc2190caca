"""Chooses asset keys that leave a team's own assets alone, on the instance that $DAGSTER_HOME names."""

import re

import dagster as dg

from crawl_assets.in_process.home import given_home
from crawl_resources.names import ASSETS, DOCUMENTS, Names


def names_on(instance: dg.DagsterInstance) -> Names:
    """A key gets the prefix if others have reported on it. So does `documents`, unless a crawl already has it."""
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


def _is_of_a_crawl(entry: dg.EventLogEntry) -> bool:
    event = entry.asset_materialization or entry.asset_observation
    return event is not None and (
        any(tag.startswith("roundcrawl/") for tag in event.tags or {})  # documents
        or {"round", "store"} <= event.metadata.keys()  # committed_round
        or re.fullmatch(r"\d{6,}\|\d{3,}", event.partition or "") is not None  # a stage
    )
