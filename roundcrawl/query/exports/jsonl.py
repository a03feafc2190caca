"""Documents as JSON Lines."""

import json
from datetime import datetime

from duckdb import DuckDBPyConnection

from roundcrawl.query.connection import stream_rows
from roundcrawl.query.exports.files import DOCUMENT_COLUMNS, FileFormat, PathOf

_NAME = "documents.jsonl"


def _write(connection: DuckDBPyConnection, source: str, path_of: PathOf) -> int:
    """Write row by row, since DuckDB's own JSON writer needs many times the memory of a batch of long texts."""
    rows = 0
    with path_of(_NAME).open("w", encoding="utf-8") as file:
        for row in stream_rows(connection, f"SELECT {DOCUMENT_COLUMNS} FROM {source}"):
            print(json.dumps(row, ensure_ascii=False, default=datetime.isoformat), file=file)
            rows += 1
    return rows


export = FileFormat(_write, (_NAME,)).export
