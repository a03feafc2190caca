"""The documents, and what is made from them.

They are materialized when they have changed. Otherwise `documents` is only observed, which keeps its totals and
controls current and starts nothing downstream.
"""

import hashlib
import time
from typing import Any, NamedTuple

import dagster as dg
from duckdb import DuckDBPyConnection

from crawl_assets.events.stages import table
from crawl_assets.events.versions import CODE_VERSION, DATA_VERSION, extractor_version, has_stale_pages, version_tags
from crawl_resources.names import CHUNKS, DOCUMENTS, RECORDS, Names
from roundcrawl.model.controls import STANDING
from roundcrawl.query.columns import VIEWS
from roundcrawl.query.connection import querying, streamed
from roundcrawl.query.controls import Order, orders_in_force, posted_controls
from roundcrawl.settings import Settings
from roundcrawl.store import inbox
from roundcrawl.store.manifests import Stage
from roundcrawl.store.store import Store

_STATE_TAG = "roundcrawl/state"
_PREVIEW_ROWS, _PREVIEW_CHARACTERS, _SHOWN_CONTROLS = 5, 200, 100
_PREVIEWED = {
    DOCUMENTS: ("url", "title", "text"),
    CHUNKS: ("url", "headings", "markdown"),
    RECORDS: ("url", "name", "data"),
}
_TOTALS = """
    SELECT count(*) AS rounds, coalesce(sum(requests), 0) AS requests, coalesce(sum(errors), 0) AS errors,
        coalesce(sum(wire_bytes), 0) AS bytes, max(round) FILTER (upserts + deletes > 0) AS last_changed_round
    FROM rounds"""
_COVERAGE = "SELECT known AS known_pages, fetched AS fetched_pages FROM coverage WHERE host IS NULL AND round = ?"


class Versions(NamedTuple):
    data: str | None = None
    code: str | None = None


def product_names(settings: Settings) -> list[str]:
    return [name for name in _PREVIEWED if name in VIEWS]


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
) -> list[dg.AssetMaterialization | dg.AssetObservation]:
    state, posted, head = {_STATE_TAG: _state(store)}, posted_controls(store), store.head()
    code = extractor_version(store.settings)
    if code != last.code and not is_reprocessed and head.round >= 0 and has_stale_pages(store):
        code = last.code or "earlier"
    key = names.key(DOCUMENTS)
    with querying(store, bounded=True) as connection:
        (totals,) = streamed(connection, _TOTALS)
        for coverage in streamed(connection, _COVERAGE, [head.round]):
            totals |= coverage
        data = f"{head.store_id[:8]}-{totals['last_changed_round']}"
        summary = {name: total for name, total in totals.items() if total is not None}
        summary["controls_in_force"] = _controls(orders_in_force(store, posted, time.time()))
        summary["dagster/uri"] = dg.MetadataValue.text(store.blobs.location)
        if head.round < 0 or (Versions(data, code) == last and not always):
            return [dg.AssetObservation(key, metadata=summary, tags=state)]
        tags = state | version_tags(code=code, data=data, upstream=names.key(Stage.DOCUMENTS))
        events = [dg.AssetMaterialization(key, metadata=_view(connection, DOCUMENTS) | summary, tags=tags)]
        tags = version_tags(code=code, data=data, upstream=key, upstream_data=data)
        for name in product_names(store.settings)[1:]:
            events.append(dg.AssetMaterialization(names.key(name), metadata=_view(connection, name), tags=tags))
        return [*events]


def _state(store: Store) -> str:
    keys, head = [key for key in inbox.keys(store) if inbox.action_of(key) in STANDING], store.head()
    return hashlib.sha256(repr((head.store_id, head.round, keys)).encode()).hexdigest()[:16]


def _view(connection: DuckDBPyConnection, name: str) -> dict[str, Any]:
    meanings = VIEWS[name].columns
    columns = [
        dg.TableColumn(column, kind, meanings[column])
        for column, kind, *_ in connection.execute(f"DESCRIBE {name}").fetchall()
    ]
    shown = ", ".join(f'left("{each}"::VARCHAR, {_PREVIEW_CHARACTERS}) AS "{each}"' for each in _PREVIEWED[name])
    preview = list(streamed(connection, f"SELECT {shown} FROM {name} LIMIT {_PREVIEW_ROWS}"))
    return {
        "dagster/row_count": connection.execute(f"SELECT count(*) FROM {name}").fetchall()[0][0],
        "dagster/column_schema": dg.TableSchema(columns),
        "preview": table(preview, dict.fromkeys(_PREVIEWED[name], "string")),
    }


def _controls(orders: list[Order]) -> dg.MetadataValue[Any]:
    rows = [
        {
            "action": f"{order.action}" + (f" to {order.delay_seconds:g} s" if order.delay_seconds else ""),
            "host": order.host or "all",
            "who": order.who,
            "reason": order.reason or "",
            "until": f"{order.until_at:%Y-%m-%d %H:%M} UTC" if order.until_at else "lifted",
        }
        for order in sorted(orders, key=lambda order: order.created_at, reverse=True)[:_SHOWN_CONTROLS]
    ]
    return table(rows, dict.fromkeys(rows[0], "string")) if rows else dg.MetadataValue.text("none")
