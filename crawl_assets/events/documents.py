"""The documents, and what is made from them.

They are materialized when they have changed, with only what stays true until they change again. Otherwise `documents`
is only observed, which starts nothing downstream.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import dagster as dg

from crawl_assets.events.overview import PREVIEWED, totals_and_controls, view_metadata
from crawl_assets.events.status import fingerprint
from crawl_assets.events.versions import CODE_VERSION, DATA_VERSION, extractor_version, has_stale_pages, version_tags
from crawl_resources.names import DELTA_TABLE, DOCUMENTS, Names
from crawl_resources.seeds import require_seeds
from roundcrawl.errors import CrawlError
from roundcrawl.query.connection import querying
from roundcrawl.query.followers import delta
from roundcrawl.query.followers.update import read_if_current
from roundcrawl.settings import Settings
from roundcrawl.store.manifests import Stage
from roundcrawl.store.schema import CATALOG
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.store import Store

_STATE_TAG = "roundcrawl/state"
_MOST_COUNTED_UNASKED = 500_000  # pages; counting and previewing read them all, which no round of a large store may


class AssetVersions(NamedTuple):
    """The data version and the code version that Dagster has recorded for an asset."""

    data: str | None = None
    code: str | None = None


def product_names(settings: Settings) -> list[str]:
    """Return the names of `documents` and of the assets that are made from it."""
    return [*PREVIEWED, *([DELTA_TABLE] if settings.delta_table else [])]


def last_versions(instance: dg.DagsterInstance, names: Names) -> AssetVersions:
    """Return the versions with which `documents` was last materialized."""
    event = instance.get_latest_materialization_event(names.key(DOCUMENTS))
    tags = (event.tags if event else None) or {}
    return AssetVersions(tags.get(DATA_VERSION), tags.get(CODE_VERSION))


def is_reported(instance: dg.DagsterInstance, names: Names, store: Store) -> bool:
    """Whether the latest event of `documents` describes the store as it is. This opens no database."""
    key = names.key(DOCUMENTS)
    records = [*instance.fetch_materializations(key, 1).records, *instance.fetch_observations(key, 1).records]
    latest = max(records, key=lambda record: record.storage_id, default=None)
    return latest is not None and (latest.event_log_entry.tags or {}).get(_STATE_TAG) == fingerprint(store)


def product_events(
    names: Names, store: Store, last: AssetVersions, *, is_reprocessed: bool = False, always: bool = False
) -> Iterator[dg.AssetMaterialization | dg.AssetObservation]:
    """Yield a materialization of each product if the documents differ from `last`, or else one observation."""
    state, head, key = {_STATE_TAG: fingerprint(store)}, store.head(), names.key(DOCUMENTS)
    try:
        require_seeds(names, store)
    except CrawlError as error:
        yield dg.AssetObservation(key, metadata={"to_start": f"{error}, and then materialize this asset"}, tags=state)
        return
    code = extractor_version(store.settings)
    if code != last.code and not is_reprocessed and head.round >= 0 and has_stale_pages(store):
        code = last.code or "earlier"
    with querying(store, bounded=True) as connection:
        figures = totals_and_controls(store, connection)
        changed_in = figures.get("last_changed_round")
        data = f"{head.store_id[:8]}-{changed_in}"
        is_news = head.round >= 0 and (always or AssetVersions(data, code) != last)
        is_small = Snapshot.of(head).count(CATALOG) <= _MOST_COUNTED_UNASKED
        counts = is_small or always or is_reprocessed
        views = {name: view_metadata(connection, name, with_rows=counts) for name in PREVIEWED if is_news}
    lasting: dict[str, Any] = {"dagster/uri": store.blobs.location}
    if not is_news:
        yield dg.AssetObservation(key, metadata=lasting | figures, tags=state)
        return
    if changed_in is not None:
        lasting["last_changed_round"] = changed_in
    tags = state | version_tags(code=code, data=data, upstream=names.key(Stage.DOCUMENTS))
    yield dg.AssetMaterialization(key, metadata=lasting | views.pop(DOCUMENTS), tags=tags)
    tags = version_tags(code=code, data=data, upstream=key, upstream_data=data)
    for name, metadata in views.items():
        yield dg.AssetMaterialization(names.key(name), metadata=metadata, tags=tags)
    if location := store.settings.delta_table:
        with suppress(CrawlError):  # a check of the round says why the table is behind
            if table := read_if_current(store, delta.DELTA_TABLE, location):
                metadata = {"dagster/uri": location, "version": table.version, "round": table.round}
                yield dg.AssetMaterialization(names.key(DELTA_TABLE), metadata=metadata, tags=tags)
