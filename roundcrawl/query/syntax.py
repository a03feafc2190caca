"""What a user's query is made of, as DuckDB's own parser sees it. Nothing of the query is run."""

import json
from typing import Any

from duckdb import DuckDBPyConnection

Node = dict[str, Any]


def syntax_nodes(connection: DuckDBPyConnection, query: str) -> list[Node]:
    """Return every node of a SELECT's syntax tree. The last is the root, which has its `statements` or an `error`."""
    nodes: list[Node] = []
    [(tree,)] = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    json.loads(tree, object_hook=lambda node: nodes.append(node) or node)  # type: ignore[func-returns-value]
    return nodes


def tables_in(nodes: list[Node]) -> set[str]:
    """Return the names that the query reads from, as in `documents` or `internal.urls`."""
    return {".".join(node["qualified_name"]["path"]).lower() for node in nodes if node.get("type") == "BASE_TABLE"}
