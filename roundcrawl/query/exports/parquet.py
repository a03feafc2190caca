"""Documents as one Parquet file."""

from duckdb import DuckDBPyConnection

from roundcrawl.query.exports.files import DOCUMENT_COLUMNS, FileFormat, PathOf
from roundcrawl.store.sql import literal

_NAME = "documents.parquet"
_OPTIONS = "FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE_BYTES '32MB', USE_TMP_FILE false"


def _write(connection: DuckDBPyConnection, source: str, path_of: PathOf) -> int:
    connection.execute("SET preserve_insertion_order = false")  # or row groups cannot be limited by size
    copy = f"COPY (SELECT {DOCUMENT_COLUMNS} FROM {source}) TO {literal(str(path_of(_NAME)))} ({_OPTIONS})"
    return int(connection.execute(copy).fetchall()[0][0])


export = FileFormat(_write, (_NAME,)).export
