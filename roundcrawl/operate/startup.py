"""Makes a store, records its settings and posts seeds, in the same way for the command, Dagster and Python."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from roundcrawl.errors import CrawlError
from roundcrawl.operate.controls import Operator
from roundcrawl.operate.new_hosts import restore_pace_for
from roundcrawl.operate.recorded_settings import OpenedStore, save_settings
from roundcrawl.operate.seeding import Seeds
from roundcrawl.query.views import create_store
from roundcrawl.settings.record import RecalledSettings, SettingsRecord, differences_from_defaults
from roundcrawl.store import leases
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.sweep import erase

DAGSTER_FOLDER = "dagster"  # in a local store, for the history of its runs
_SHOWN_DIFFERENCES = 10


def delete_run_history(store: Store) -> None:
    if not store.blobs.location.startswith("s3://"):
        shutil.rmtree(Path(store.blobs.location) / DAGSTER_FOLDER, ignore_errors=True)


def clear_demo(store: Store, forget_runs: Callable[[Store], None] = delete_run_history) -> None:
    """Erase a store that holds the demo, and have `forget_runs` erase what Dagster knows of it."""
    lease = leases.take_unless_held(store, leases.CRAWL)
    if lease is None:
        raise CrawlError(f"the demo is still running on {store.blobs.location}: let it end, and try again")
    with lease:
        forget_runs(store)
        erase(store)


def add_seeds(
    operator: Operator,
    seeds: Seeds,
    warn: Callable[[str], None],
    *,
    crawls: bool = False,
    forget_runs: Callable[[Store], None] = delete_run_history,
) -> list[str]:
    """Post `seeds`, if there are any, and return a line for each recorded setting that has changed.

    The store is made if need be, and the demo is cleared away, so that real pages are never mixed with its pages.
    """
    store = operator.store
    if (head := store.head_if_any()) and head.is_demo:
        clear_demo(store, forget_runs)
        warn(f"{store.blobs.location} held the demo, which has been cleared away.")
    shards = create_store(store).shards
    if seeds.count and "shards" in store.settings.model_fields_set and shards != store.settings.shards:
        warn(f"This store has {shards} shards, whatever the setting says. `roundcrawl reshard N` changes that.")
    if pace_note := restore_pace_for(store, seeds):
        warn(pace_note)
    changes = save_settings(store, crawls=crawls)
    if seeds.count:
        operator.post_seeds(seeds)
    return [line for line in changes if line not in (pace_note or "")]


def report_settings_file(found: OpenedStore, warn: Callable[[str], None]) -> None:
    """Say where the settings file differs from what the store has recorded, or may not do what its author expects."""
    _report_list(warn, f"{found.file} differs from the settings that the store has recorded:", found.differences)
    if isinstance(settings := found.store.settings, RecalledSettings) and (file := settings.unused_file):
        warn(f"{file} is not used: it is not the file that this store was crawled with, and --config does not name it.")
    for host in found.hosts_with_paths:
        warn(f"The [[site]] table for {host!r} covers that whole host. To match a path, use include or exclude.")


def report_recorded(
    found: OpenedStore, changes: list[str], info: Callable[[str], None], *, crawls: bool = False
) -> None:
    """Say which `changes` did not come from the file, and which settings a crawl with no file runs under."""
    _report_list(info, "Recorded for later commands too:", [line for line in changes if line not in found.differences])
    if not found.file and (crawls or found.record is None):
        unusual = differences_from_defaults(SettingsRecord.of(found.store.settings))
        _report_list(info, "These recorded settings differ from the defaults:", unusual)


def _report_list(say: Callable[[str], None], heading: str, lines: Sequence[str]) -> None:
    if lines:
        say(heading)
    for line in lines[:_SHOWN_DIFFERENCES]:
        say(f"  {line}")
    if len(lines) > _SHOWN_DIFFERENCES:
        say(f"  and {len(lines) - _SHOWN_DIFFERENCES:,} more")
