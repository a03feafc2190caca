"""Adds seeds from Dagster: those of a form, and those that a crawl's definition lists."""

from collections.abc import Sequence

import dagster as dg

from crawl_resources.names import ASSETS, Names
from crawl_resources.next_steps import how_to_in_ui
from crawl_resources.partitions import register
from roundcrawl.errors import CrawlError
from roundcrawl.model.controls import Action
from roundcrawl.operate import startup
from roundcrawl.operate.answers import Answer, ControlPanel
from roundcrawl.operate.controls import Operator, checked_urls, each_checked
from roundcrawl.operate.seeding import gather_seeds
from roundcrawl.query.connection import querying
from roundcrawl.query.controls import posted_controls
from roundcrawl.store import inbox
from roundcrawl.store.manifests import Commit
from roundcrawl.store.store import Store
from roundcrawl.web.seeds.url import credentials_warning


def add_seeds(instance: dg.DagsterInstance, names: Names, operator: Operator, typed: Sequence[str]) -> Answer:
    """Add seeds as `roundcrawl seed` does, and list the store's partitions."""
    store, notes = operator.store, list[str]()

    def forget_demo(_: Store) -> None:
        """The instance is in use, so it stays. It only forgets that the demo's assets were materialized."""
        instance.wipe_assets([key for key in map(names.key, ASSETS) if instance.has_asset_key(key)])

    with gather_seeds(store, each_checked(typed, store.settings)) as seeds:
        startup.add_seeds(operator, seeds, notes.append, forget_runs=forget_demo)
    register(instance, names, store, store.head())
    if note := credentials_warning(typed):
        notes.append(note)
    return Answer((*notes, *ControlPanel(operator, how_to_in_ui(names)).seeds_added(seeds.count).lines))


def add_declared_seeds(instance: dg.DagsterInstance, names: Names, store: Store, declared: Sequence[str]) -> None:
    """Add those of a definition's seeds that the store has never had, so that a withdrawn one stays withdrawn."""
    if not declared:
        return
    urls = checked_urls(declared, store.settings)
    given = _given(store, urls) if store.exists() else set()
    if new := [url for url in urls if url not in given]:
        add_seeds(instance, names, Operator(store, "dagster", "The crawl's definition lists them."), new)
        if note := credentials_warning(declared):
            dg.get_dagster_logger().warning(note)


def has_seeds(store: Store) -> bool:
    """Whether the store has begun a round, or has something in its inbox to begin one with."""

    def has_begun(head: Commit) -> bool:
        return bool(head.plan) or head.round >= 0

    # The head is read again, since a round may have taken the seeds meanwhile.
    head = store.head_if_any()
    return head is not None and (has_begun(head) or bool(inbox.keys(store)) or has_begun(store.head()))


def require_seeds(names: Names, store: Store) -> None:
    if not has_seeds(store):
        raise CrawlError(f"this crawl has no seeds yet: launch the {names.of('seed')} job with the URLs to start from")


def _given(store: Store, urls: list[str]) -> set[str]:
    """Return those of `urls` that have ever been posted as seeds."""
    wanted = set(urls)
    posted = {url for control in posted_controls(store, [Action.SEED], wanted.__contains__) for url in control.urls}
    with querying(store) as connection:
        seeded = "SELECT unnest(urls) AS url FROM controls WHERE action = 'seed'"
        rows = connection.execute(f"FROM ({seeded}) WHERE url IN (SELECT unnest(?))", [urls]).fetchall()
    return posted | {url for (url,) in rows}
