"""The documents, and what is made from them.

They are materialized when they have changed. Otherwise `documents` is only observed, which keeps its totals and
controls current and starts nothing downstream.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import dagster as dg

from crawl_assets.events.overview import PREVIEWED, crawl_summary, view_metadata
from crawl_assets.events.versions import CODE_VERSION, DATA_VERSION, extractor_version, has_stale_pages, version_tags
from crawl_resources.names import DELTA_TABLE, DOCUMENTS, Names
from roundcrawl.errors import CrawlError
from roundcrawl.model.controls import STANDING, Action
from roundcrawl.query.connection import querying
from roundcrawl.query.exports.delta import update_table
from roundcrawl.settings import Settings
from roundcrawl.store import inbox
from roundcrawl.store.manifests import Stage
from roundcrawl.store.schema import CATALOG
from roundcrawl.store.store import Store

_STATE_TAG = "roundcrawl/state"
_MOST_COUNTED_UNASKED = 500_000  # pages; counting and previewing read them all, which no round of a large store may


class Versions(NamedTuple):
    data: str | None = None
    code: str | None = None


def product_names(settings: Settings) -> list[str]:
    return [*PREVIEWED, *([DELTA_TABLE] if settings.delta_table else [])]


def last_versions(instance: dg.DagsterInstance, names: Names) -> Versions:
    event = instance.get_latest_materialization_event(names.key(DOCUMENTS))
    tags = (event.tags if event else None) or {}
    return Versions(tags.get(DATA_VERSION), tags.get(CODE_VERSION))


def is_reported(instance: dg.DagsterInstance, names: Names, store: Store) -> bool:
    """Whether the latest event of `documents` describes the store as it is. This opens no database."""
    key = names.key(DOCUMENTS)
    records = [*instance.fetch_materializations(key, 1).records, *instance.fetch_observations(key, 1).records]
    latest = max(records, key=lambda record: record.storage_id, default=None)
    return latest is not None and (latest.event_log_entry.tags or {}).get(_STATE_TAG) == _state(store)


def product_events(
    names: Names, store: Store, last: Versions, *, is_reprocessed: bool = False, always: bool = False
) -> Iterator[dg.AssetMaterialization | dg.AssetObservation]:
    state, head, key = {_STATE_TAG: _state(store)}, store.head(), names.key(DOCUMENTS)
    code = extractor_version(store.settings)
    if code != last.code and not is_reprocessed and head.round >= 0 and has_stale_pages(store):
        code = last.code or "earlier"
    with querying(store, bounded=True) as connection:
        summary = crawl_summary(names, store, connection)
        data = f"{head.store_id[:8]}-{summary.get('last_changed_round')}"
        is_news = head.round >= 0 and (always or Versions(data, code) != last)
        is_small = sum(file.rows for file in head.files_of(CATALOG)) <= _MOST_COUNTED_UNASKED
        counts = is_small or always or is_reprocessed
        views = {name: view_metadata(connection, name, with_rows=counts) for name in PREVIEWED if is_news}
    if not is_news:
        yield dg.AssetObservation(key, metadata=summary, tags=state)
        return
    tags = state | version_tags(code=code, data=data, upstream=names.key(Stage.DOCUMENTS))
    yield dg.AssetMaterialization(key, metadata=summary | views.pop(DOCUMENTS), tags=tags)
    tags = version_tags(code=code, data=data, upstream=key, upstream_data=data)
    for name, metadata in views.items():
        yield dg.AssetMaterialization(names.key(name), metadata=metadata, tags=tags)
    if location := store.settings.delta_table:
        with suppress(CrawlError):  # a check of the round says why the table is behind
            updated = update_table(store, location)
            metadata = {"dagster/uri": location, "version": updated.version, "round": updated.round}
            yield dg.AssetMaterialization(names.key(DELTA_TABLE), metadata=metadata, tags=tags)


def _state(store: Store) -> str:
    keys, head = [key for key in inbox.keys(store) if inbox.action_of(key) in (*STANDING, Action.SEED)], store.head()
    return hashlib.sha256(repr((head.store_id, head.round, keys)).encode()).hexdigest()[:16]
