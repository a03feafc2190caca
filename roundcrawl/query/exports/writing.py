"""Writes the corpus as WARC, JSON Lines or Parquet. A file gets its name only when the whole export is written."""

import json
import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from duckdb import DuckDBPyConnection, IOException

from roundcrawl.errors import CrawlError, InputError
from roundcrawl.query.connection import querying, streamed
from roundcrawl.query.exports.warc import INDEX, write_warcs
from roundcrawl.store.sql import literal
from roundcrawl.store.store import Store

_PATTERNS = {"warc": ("crawl-*.warc.gz", INDEX), "jsonl": ("documents.jsonl",), "parquet": ("documents.parquet",)}
# Maps go out as JSON text: Hugging Face `datasets` has no map type, and wants the same keys in every object.
_DOCUMENT = """doc_id AS id, coalesce(text, '') AS text, * EXCLUDE (doc_id, text) REPLACE (
    to_json(fields)::VARCHAR AS fields, to_json(details)::VARCHAR AS details, to_json(signals)::VARCHAR AS signals)"""
_RESPONSES = "(SELECT url, host, fetched_at, status, mime_type, headers, body, round FROM internal.responses) responses"


@dataclass(frozen=True)
class Exported:
    rows: int
    files: list[Path]


def export(store: Store, format_: str, folder: Path, where: str | None = None) -> Exported:
    """`where` is SQL on the columns of `responses` for WARC, and on those of `documents` otherwise."""
    drafts: dict[Path, Path] = {}

    def draft(name: str) -> Path:
        return drafts.setdefault(folder / name, folder.absolute() / f".{name}.{uuid.uuid4().hex[:8]}.partial")

    try:
        _refuse_overwriting(format_, folder)
        with querying(store, bounded=True) as connection:
            source = _chosen(connection, _RESPONSES if format_ == "warc" else "documents", where)
            rows = _write(connection, format_, source, folder, draft)
        for path in drafts.values():
            with path.open("rb") as file:
                os.fsync(file.fileno())
        _refuse_overwriting(format_, folder)
        for name, path in drafts.items():
            path.rename(name)
    except OSError as error:
        raise CrawlError(f"cannot write in {folder}: {error.strerror}") from None
    finally:
        for path in drafts.values():
            path.unlink(missing_ok=True)
    return Exported(rows, list(drafts))


def _refuse_overwriting(format_: str, folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    if earlier := [path for pattern in _PATTERNS[format_] for path in folder.glob(pattern)]:
        raise InputError(f"{earlier[0]} exists: delete the earlier export, or choose another folder")


def _chosen(connection: DuckDBPyConnection, source: str, where: str | None) -> str:
    if where is None:
        return source
    query = f"FROM {source} WHERE (\n{where.encode(errors='replace').decode()}\n)"
    if len(connection.extract_statements(query)) != 1:
        raise InputError("--where takes one condition, such as \"host = 'example.org'\"")
    connection.execute(f"DESCRIBE {query}")  # so that a mistake is reported before anything is written
    return f"({query})"


def _write(
    connection: DuckDBPyConnection, format_: str, source: str, folder: Path, draft: Callable[[str], Path]
) -> int:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if format_ == "warc":
            return write_warcs(connection, source, draft)
        write = _write_jsonl if format_ == "jsonl" else _write_parquet
        return write(connection, f"SELECT {_DOCUMENT} FROM {source}", draft(f"documents.{format_}"))
    except (OSError, IOException) as error:
        if isinstance(error, IOException) and ".partial" not in str(error):
            raise
        raise CrawlError(f"cannot write in {folder}: {getattr(error, 'strerror', None) or error}") from None


def _write_jsonl(connection: DuckDBPyConnection, query: str, path: Path) -> int:
    """Row by row: DuckDB's own JSON writer takes many times the size of a batch of long texts."""
    rows = 0
    with path.open("w", encoding="utf-8") as file:
        for row in streamed(connection, query):
            print(json.dumps(row, ensure_ascii=False, default=datetime.isoformat), file=file)
            rows += 1
    return rows


def _write_parquet(connection: DuckDBPyConnection, query: str, path: Path) -> int:
    connection.execute("SET preserve_insertion_order = false")  # or row groups cannot be limited by size
    options = "FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE_BYTES '32MB', USE_TMP_FILE false"
    return int(connection.execute(f"COPY ({query}) TO {literal(str(path))} ({options})").fetchall()[0][0])
