"""Adds seeds from Dagster: those of a form, and those that a crawl's definition lists."""

from collections.abc import Sequence

import dagster as dg

from crawl_resources.names import ASSETS, Names
from crawl_resources.partitions import register
from roundcrawl.errors import CrawlError
from roundcrawl.model.controls import Action
from roundcrawl.operate.controls import Operator, checked_urls
from roundcrawl.operate.recorded_settings import remember
from roundcrawl.query.connection import querying
from roundcrawl.query.controls import posted_controls
from roundcrawl.query.views import create_store
from roundcrawl.store import inbox, leases
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.sweep import erase


def add_seeds(instance: dg.DagsterInstance, names: Names, operator: Operator, typed: Sequence[str]) -> str:
    """Makes the store if there is none, and clears the demo away. Returns what there is to say about it."""
    store = operator.store
    urls, note = checked_urls(typed, store.settings), ""
    if store.exists() and store.head().is_demo:
        _clear_demo(instance, names, store)
        note = f"{store.blobs.location} held the demo, which has been cleared away. "
    register(instance, names, store, create_store(store))
    remember(store)
    operator.seed(urls)
    return f"{note}Seeds added: {len(urls):,}."


def add_declared_seeds(instance: dg.DagsterInstance, names: Names, store: Store, declared: Sequence[str]) -> None:
    """Those that the store has never been given, so one that an operator has withdrawn stays withdrawn."""
    if not declared:
        return
    given = _given(store) if store.exists() else set()
    if new := [url for url in checked_urls(declared, store.settings) if url not in given]:
        add_seeds(instance, names, Operator(store, "dagster", "The crawl's definition lists them."), new)


def require_seeds(names: Names, store: Store) -> None:
    if store.exists():
        keys, head = inbox.keys(store), store.head()
        if keys or head.plan or head.round >= 0:
            return
    raise CrawlError(f"this crawl has no seeds yet: launch the {names.of('seed')} job with the URLs to start from")


def _given(store: Store) -> set[str]:
    posted = {url for control in posted_controls(store) if control.action is Action.SEED for url in control.urls}
    with querying(store) as connection:
        rows = connection.execute("SELECT unnest(urls) FROM controls WHERE action = 'seed'").fetchall()
    return posted | {url for (url,) in rows}


def _clear_demo(instance: dg.DagsterInstance, names: Names, store: Store) -> None:
    """The instance is in use, so it stays. It only forgets that the demo's assets were materialized."""
    lease = leases.take_unless_held(store, leases.CRAWL)
    if lease is None:
        raise CrawlError(f"a round of the demo is running on {store.blobs.location}: let it end, and launch this again")
    with lease:
        instance.wipe_assets([key for key in map(names.key, ASSETS) if instance.has_asset_key(key)])
        erase(store)
