"""The store that a command's flags name."""

import shlex
import shutil
from argparse import Namespace
from pathlib import Path

from crawl_assets.in_process import home as dagster_home
from crawl_cli.output.terminal import say
from roundcrawl.errors import CrawlError
from roundcrawl.query.views import create_store
from roundcrawl.settings import load_settings
from roundcrawl.store import leases
from roundcrawl.store.store import DEFAULT_STORE, Store
from roundcrawl.store.upkeep.sweep import erase


def store_of(args: Namespace) -> Store:
    return Store.at(DEFAULT_STORE if args.store is None else args.store, load_settings(args.config, args.set))


def command_for(args: Namespace, words: str) -> str:
    """A command that the user can paste, on the same store."""
    return f"roundcrawl {words}" + ("" if args.store is None else f" --store {shlex.quote(args.store)}")


def create_for_seeds(store: Store) -> None:
    """Make sure that the store exists, and that real pages are not mixed up with the demo's."""
    if store.exists() and store.head().is_demo:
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
