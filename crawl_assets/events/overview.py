"""What the pages of `documents`, `chunks` and `records` show."""

from typing import Any

import dagster as dg
from duckdb import DuckDBPyConnection

from crawl_assets.events.stages import table
from crawl_resources.names import CHUNKS, DOCUMENTS, RECORDS
from roundcrawl.model.controls import STANDING
from roundcrawl.query.columns import VIEWS
from roundcrawl.query.connection import stream_rows
from roundcrawl.query.controls import Order, orders_in_force, posted_controls
from roundcrawl.store.store import Store

# No column has a page's text, because `purge` cannot reach into every database that Dagster may keep its events in.
PREVIEWED = {
    DOCUMENTS: ("url", "mime_type", "word_count"),
    CHUNKS: ("url", "position", "chunk_id"),
    RECORDS: ("url", "name", "position"),
}
_PREVIEW_ROWS, _SHOWN_CONTROLS = 5, 100
_TOTALS = """
    SELECT count(*) AS rounds, coalesce(sum(requests), 0) AS requests, coalesce(sum(errors), 0) AS errors,
        coalesce(sum(wire_bytes), 0) AS bytes, coalesce(sum(deletes), 0) AS deleted_documents,
        max(round) FILTER (upserts + deletes > 0) AS last_changed_round,
        arg_max(known, round) AS known_pages, arg_max(fetched, round) AS fetched_pages
    FROM rounds JOIN (SELECT round, known, fetched FROM coverage WHERE host IS NULL) USING (round)"""


def totals_and_controls(store: Store, connection: DuckDBPyConnection) -> dict[str, Any]:
    """Return the crawl's totals and the controls in force, which change even while the documents do not."""
    (totals,) = stream_rows(connection, _TOTALS)
    orders = orders_in_force(store, posted_controls(store, STANDING))
    known = {name: total for name, total in totals.items() if total is not None}
    return {"controls_in_force": _controls(orders)} | known


def view_metadata(connection: DuckDBPyConnection, name: str, *, with_rows: bool) -> dict[str, Any]:
    """Return a view's columns as asset metadata. `with_rows` adds its row count and a preview."""
    meanings, described = VIEWS[name].columns, connection.execute(f"DESCRIBE {name}").fetchall()
    columns = [dg.TableColumn(each, kind, meanings[each]) for each, kind, *_ in described]
    return {"dagster/column_schema": dg.TableSchema(columns)} | (_rows(connection, name) if with_rows else {})


def _rows(connection: DuckDBPyConnection, name: str) -> dict[str, Any]:
    shown = ", ".join(f'"{each}"::VARCHAR AS "{each}"' for each in PREVIEWED[name])
    preview = list(stream_rows(connection, f"SELECT {shown} FROM {name} LIMIT {_PREVIEW_ROWS}"))
    return {
        "dagster/row_count": connection.execute(f"SELECT count(*) FROM {name}").fetchall()[0][0],
        "preview": table(preview, dict.fromkeys(PREVIEWED[name], "string")),
    }


def _controls(orders: list[Order]) -> dg.MetadataValue[Any]:
    rows = [
        {
            "action": f"{order.action}" + (f" to {order.delay_seconds:g} s" if order.delay_seconds else ""),
            "host": order.host or "all",
            "who": order.who,
            "reason": order.reason or "",
            "until": f"{order.until_at:%Y-%m-%d %H:%M} UTC" if order.until_at else "further notice",
        }
        for order in sorted(orders, key=lambda order: order.created_at, reverse=True)[:_SHOWN_CONTROLS]
    ]
    return table(rows, dict.fromkeys(rows[0], "string")) if rows else dg.MetadataValue.text("none")
