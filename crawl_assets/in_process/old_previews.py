"""Erases the crawled text that release 0.2 put into an instance's previews. This does not import Dagster."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from crawl_assets.in_process.home import own_home
from roundcrawl.errors import CrawlError
from roundcrawl.operate.startup import DAGSTER_FOLDER
from roundcrawl.store.store import Store

_BUSY_SECONDS = 30
_COLUMNS_WITH_EVENTS = {"event_logs": "event", "asset_keys": "last_materialization"}
_ERASED = {"__class__": "TextMetadataEntryData", "text": "erased by a purge"}


def erase_previews(store: Store) -> None:
    """Erase every preview, from the files' free space and write-ahead logs too."""
    for home in {own_home(store), Path(store.blobs.location, DAGSTER_FOLDER)}:  # which differ after some moves
        _erase_in_instance(home)


def _erase_in_instance(home: Path) -> None:
    for file in sorted(home.glob("history/runs/*.db")):
        if file.resolve() != home.parent.resolve() / file.relative_to(home.parent):
            continue  # a link, which could lead to anybody's database
        try:
            _erase_in(file)
        except sqlite3.Error as error:
            raise CrawlError(
                f"previews in {file} may still have the text: {error}. Stop `roundcrawl ui` and purge again, "
                f"or delete {home}, which loses run history and nothing else"
            ) from error


def _erase_in(file: Path) -> None:
    with closing(sqlite3.connect(file, _BUSY_SECONDS, isolation_level=None)) as database:
        database.create_function("without_preview", 1, _without_preview)
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        for table, column in _COLUMNS_WITH_EVENTS.items():
            if table in tables:
                database.execute(
                    f"UPDATE {table} SET {column} = without_preview({column}) WHERE {column} LIKE '%preview%'"
                )
        database.execute("VACUUM")
        is_busy, *_ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            raise sqlite3.OperationalError("another process is reading it")


def _without_preview(event: str) -> str:
    def erase(entry: dict[str, Any]) -> dict[str, Any]:
        return entry | {"entry_data": _ERASED} if entry.get("label") == "preview" and "entry_data" in entry else entry

    return json.dumps(json.loads(event, object_hook=erase))
