"""The store that a command's flags name, with the settings in force."""

import shlex
import shutil
from argparse import Namespace
from pathlib import Path

from crawl_assets.in_process import home as dagster_home
from crawl_cli.output.terminal import say
from roundcrawl.errors import CrawlError
from roundcrawl.operate.new_hosts import restore_pace_for
from roundcrawl.operate.recorded_settings import Opened, open_store, remember
from roundcrawl.operate.seeding import Seeds
from roundcrawl.query.views import create_store
from roundcrawl.settings.loading import overridden_keys
from roundcrawl.settings.marks import Sensitivity, marks_of
from roundcrawl.settings.model import Settings
from roundcrawl.settings.record import RecalledSettings, SettingsRecord, differences_from_defaults
from roundcrawl.store import leases
from roundcrawl.store.store import DEFAULT_STORE, Store
from roundcrawl.store.upkeep.sweep import erase

_SHOWN_DIFFERENCES = 10


def location_of(args: Namespace) -> str:
    return DEFAULT_STORE if args.store is None else str(args.store)


def opened(args: Namespace, *, replaces_demo: bool = False) -> Opened:
    found = open_store(location_of(args), args.config, args.set, replaces_demo=replaces_demo)
    _say_list(f"{found.file} differs from the settings that the store has recorded:", found.differences)
    if isinstance(settings := found.store.settings, RecalledSettings) and (file := settings.unused_file):
        say(f"{file} is not used: it is not the file that this store was crawled with, and --config does not name it.")
    for host in found.hosts_with_paths:
        say(f"The [[site]] table for {host!r} covers that whole host. To match a path, use include or exclude.")
    return found


def store_of(args: Namespace) -> Store:
    return opened(args).store


def record_settings(found: Opened, seeds: Seeds | None = None, *, crawls: bool = False) -> None:
    """Say what --set leaves behind, and what a crawl with no file runs under. A file's changes have been said."""
    note = restore_pace_for(found.store, seeds) if seeds else None
    changed = [line for line in remember(found.store, crawls=crawls) if line not in found.differences]
    if note:
        say(note)
    _say_list("Recorded for later commands too:", [line for line in changed if line not in (note or "")])
    if not found.file and (crawls or found.record is None):
        unusual = differences_from_defaults(SettingsRecord.of(found.store.settings))
        _say_list("These recorded settings differ from the defaults:", unusual)


def command_for(args: Namespace, words: str) -> str:
    """A command that the user can paste, on the same store and with the same settings. Secrets are not repeated."""
    flags = [] if args.store is None else ["--store", args.store]
    flags += ["--config", args.config] if args.config else []
    line = f"roundcrawl {words} {shlex.join(flags)}".strip()
    name = words.split()[0]
    for override in args.set:
        (key,) = overridden_keys([override])
        marks = marks_of(Settings, key)
        if name in ("crawl", "prune", "reprocess") or (name == "ui" and marks):  # `ui` finds the rest recorded
            line += f" --set {key}=..." if Sensitivity.SECRET in marks else f" --set {shlex.quote(override)}"
    return line


def create_for_seeds(store: Store) -> None:
    """Make sure that the store exists, and that real pages are not mixed up with the demo's."""
    if (head := store.head_if_any()) and head.is_demo:
        clear_demo(store)
        say(f"{store.blobs.location} held the demo, which has been cleared away.")
    head = create_store(store)
    if "shards" in store.settings.model_fields_set and head.shards != store.settings.shards:
        say(f"This store has {head.shards} shards, whatever the setting says. `roundcrawl reshard N` changes that.")


def clear_demo(store: Store) -> None:
    lease = store.blobs.try_lease(leases.CRAWL)
    if lease is None:
        raise CrawlError(f"the demo is still running on {store.blobs.location}")
    with lease:
        if not store.blobs.location.startswith("s3://"):
            shutil.rmtree(Path(store.blobs.location) / dagster_home.FOLDER, ignore_errors=True)
        erase(store)


def _say_list(heading: str, lines: list[str]) -> None:
    if lines:
        more = [f"and {len(lines) - _SHOWN_DIFFERENCES:,} more"] * (len(lines) > _SHOWN_DIFFERENCES)
        say(heading, *(f"  {line}" for line in (*lines[:_SHOWN_DIFFERENCES], *more)))
