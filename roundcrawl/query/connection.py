"""Opens a store for queries."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from roundcrawl.errors import CrawlError, InputError, StoreError
from roundcrawl.query.views import views_script
from roundcrawl.store import sql
from roundcrawl.store.controls import controls_after
from roundcrawl.store.manifests import Commit
from roundcrawl.store.store import DATA_KEY, Store

_ROWS_AT_ONCE = 20


def connect(store: Store, head: Commit | None = None) -> duckdb.DuckDBPyConnection:
    """Open a DuckDB connection that has the views of `head`, or the last commit. It writes nothing to the store."""
    head = head or store.head()
    connection = duckdb.connect(config={"temp_directory": f"{tempfile.gettempdir()}/roundcrawl-{uuid.uuid4().hex}"})
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL parquet_metadata_cache = true")
    store.blobs.attach(connection)
    try:
        connection.execute(views_script(head, controls_after(store, head), store.blobs.uri))
    except duckdb.Error as error:
        raise _unreadable(store, error) from None
    return connection


@contextmanager
def querying(store: Store, head: Commit | None = None, *, bounded: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
    """Like `connect`, but raise DuckDB's errors as a StoreError if the store is at fault, or else an InputError.

    A `bounded` connection spills to disk what does not fit in the setting memory_megabytes. It joins in the order
    written, streaming the leftmost table: the planner counts rows, not bytes, and would hold the text in memory.
    """
    with connect(store, head) as connection:
        try:
            if bounded:
                connection.execute(
                    f"""SET memory_limit = '{store.settings.memory_megabytes}MiB'; SET threads = 1;
                        SET disabled_optimizers = 'join_order,build_side_probe_side'"""
                )
            yield connection
        except OverflowError as error:
            raise InputError(f"a value is too large to show, so cast it to VARCHAR: {error}") from None
        except (duckdb.Error, OSError) as error:
            if isinstance(error, BrokenPipeError):
                raise
            if bounded and isinstance(error, duckdb.OutOfMemoryException):
                raise CrawlError("out of memory: raise the setting memory_megabytes") from None
            if DATA_KEY.search(str(error)) or "StoreError" in str(error):
                raise _unreadable(store, error) from None
            if isinstance(error, OSError) and error.errno:  # such as a full disk, which is no fault of the query
                raise CrawlError(str(error)) from None
            raise InputError(f"bad query: {sql.cause(error)}") from None


def execute_query(
    connection: duckdb.DuckDBPyConnection, query: str | sql.Relation, parameters: object = None
) -> duckdb.DuckDBPyConnection:
    if isinstance(query, sql.Relation):
        return connection.execute(query.text, query.parameters)
    return connection.execute(query, parameters)


def first_row(connection: duckdb.DuckDBPyConnection, query: str | sql.Relation, *parameters: object) -> dict[str, Any]:
    """Return a query's first row by column name, or an empty dict."""
    return next(stream_rows(connection, query, parameters), {})


def stream_rows(
    connection: duckdb.DuckDBPyConnection, query: str | sql.Relation, parameters: object = None
) -> Iterator[dict[str, Any]]:
    """Yield the rows of a query by column name, with few in memory at a time."""
    result = execute_query(connection, query, parameters)
    names = [column[0] for column in result.description]
    while rows := result.fetchmany(_ROWS_AT_ONCE):
        yield from (dict(zip(names, row, strict=True)) for row in rows)


def _unreadable(store: Store, error: Exception) -> StoreError:
    return StoreError(
        f"cannot read {store.blobs.location}: {sql.cause(error)}. If a purge has just run, ask again; "
        "otherwise `roundcrawl verify` names what is damaged"
    )
