"""Runs a query that is not trusted, so that it reads the store's views and nothing else.

DuckDB's own settings shut out every URL and extension, and every file but the commit's data files. They cannot make
those read-only, and a SELECT can write, by a COPY in its WITH clause or a function that starts a log. So the syntax
tree is checked as well. Time, and the memory that DuckDB does not count, are for the calling process to bound.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from duckdb import DuckDBPyConnection

from roundcrawl.errors import InputError
from roundcrawl.query.connection import querying
from roundcrawl.query.syntax import Node, syntax_nodes, tables_in
from roundcrawl.store import sql
from roundcrawl.store.store import Store

_READING_NODES = ("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE")
_TABLE_FUNCTIONS = ("documents_at", "unnest", "range", "generate_series", "json_each", "json_tree")
# A proxy's URL comes from the environment, and may hold a password.
_LOCK = """SET allowed_paths = [{paths}]; SET max_temp_directory_size = '2GiB'; SET http_proxy = '';
    SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;
    SET allow_persistent_secrets = false; SET enable_external_access = false; SET lock_configuration = true"""


@contextmanager
def confined(store: Store, query: str) -> Iterator[DuckDBPyConnection]:
    """Yield a new, locked connection on which `query` is safe to run, or raise InputError."""
    head = store.head()
    with querying(store, head, bounded=True) as connection:
        # Both the name that a view reads and the file's own, which differ in a folder with `[` in its path.
        paths = {name(file.key) for file in head.files for name in (store.blobs.uri, store.where)}
        connection.execute(_LOCK.format(paths=", ".join(map(sql.literal, paths))))
        _require_reading_only(syntax_nodes(connection, query))
        yield connection


def _require_reading_only(nodes: list[Node]) -> None:
    if nodes[-1].get("error_type") == "parser":
        raise InputError(f"bad query: {nodes[-1]['error_message']}")
    kinds = {node["type"] for node in nodes if str(node.get("type")).endswith("_NODE")}
    if len(nodes[-1].get("statements", ())) != 1 or not kinds.issubset(_READING_NODES):
        raise InputError("give one SELECT statement that only reads")
    for name in tables_in(nodes):
        if not re.fullmatch(r"(information_schema\.|main\.)?[\w -]+", name):  # any other is a file, or `internal`
            raise InputError(f"{name} is not one of the store's views")
    called = {node["function"].get("function_name") for node in nodes if node.get("type") == "TABLE_FUNCTION"}
    called |= {node.get("function_name") for node in nodes} & {"json_serialize_plan"}  # which binds any statement
    if refused := called.difference(_TABLE_FUNCTIONS):
        raise InputError(f"{refused.pop()}() is not allowed: read from the views, or {', '.join(_TABLE_FUNCTIONS)}")
