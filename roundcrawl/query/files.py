"""What a crawl lacks of a site's files: those that were not read in full, and the kinds that `content` leaves out."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from roundcrawl.extract.registry import Extractors
from roundcrawl.model.wording import counted
from roundcrawl.query.connection import execute_query, stream_rows
from roundcrawl.settings.model import DEFAULT_CONTENT, Settings
from roundcrawl.store.sql import queries_beside
from roundcrawl.web.mime import file_name, is_unclear, type_by_extension, type_by_name

_sql = queries_beside(__file__)
_SHOWN = 5


@dataclass(frozen=True)
class IncompleteFiles:
    """The files that are cut, locked or scanned in one way, with one of them as an example."""

    files: int
    url: str
    note: str


def incomplete_files(connection: DuckDBPyConnection, host: str | None = None) -> list[IncompleteFiles]:
    """Return the commonest ways in which files were not read in full."""
    rows = stream_rows(connection, _sql("status/incomplete_files", host=host, most=_SHOWN))
    return [IncompleteFiles(**row) for row in rows]


def incomplete_lines(found: list[IncompleteFiles]) -> list[str]:
    """Describe each group in a line."""
    return [
        f"{group.url[:300]}{f' and {group.files - 1:,} more like it' * (group.files > 1)}: {group.note}"
        for group in found
    ]


def content_advice(connection: DuckDBPyConnection, settings: Settings) -> Iterator[str]:
    """Say how many of the files that were left out a new store would have kept, and how to get them."""
    if not (lacking := [kind for kind in DEFAULT_CONTENT if kind not in settings.content]):
        return
    extractors, files = Extractors(lacking), Counter[str]()
    for mime_type, example, count in execute_query(connection, _sql("advice/unwanted_types")).fetchall():
        name = file_name(example)
        named = (type_by_name(name) or type_by_extension(example)) if is_unclear(mime_type, name) else None
        if kind := extractors.kind_of(named or mime_type):
            files[kind] += count
    if files:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in files.most_common())
        yield f"The setting `content` leaves out {counted(files.total(), 'file')} ({kinds}). To get them, set:"
        yield f"  content = {json.dumps([*settings.content, *lacking])}"
