"""Dagster's SQLite event log, tuned for one process that runs many small rounds. The files are the stock ones.

This, `instance.py` and the package `ui` use Dagster's private modules, which is the reason for its upper bound.
"""

import os
import sqlite3
import threading
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy
from dagster import EventLogEntry
from dagster._core.storage.event_log import SqliteEventLogStorage

_INDEX = "index"
_BUSY_SECONDS = 30


class KeptOpenEventLog(SqliteEventLogStorage):
    """The stock class opens a database, compiles the statement and syncs the disk for each event and each query."""

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engines: dict[str, sqlalchemy.Engine] = {}
        self._in_use = threading.Lock()
        self._tables: set[str] = set()
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "KeptOpenEventLog":
        return cls(inst_data=inst_data, **config_value)

    def index_connection(self) -> AbstractContextManager[sqlalchemy.Connection]:
        return self._transaction(_INDEX)

    def run_connection(self, run_id: str | None = None) -> AbstractContextManager[sqlalchemy.Connection]:
        return self._transaction(str(run_id))

    def store_event(self, event: EventLogEntry) -> None:
        super().store_event(event)
        # The UI follows a run by watching this file, and the event is in the write-ahead log beside it.
        os.utime(self.path_for_shard(event.run_id))

    def has_table(self, table_name: str) -> bool:
        if table_name not in self._tables and super().has_table(table_name):
            self._tables.add(table_name)
        return table_name in self._tables

    def dispose(self) -> None:
        with self._in_use:
            while self._engines:
                self._engines.popitem()[1].dispose()
        super().dispose()

    @contextmanager
    def _transaction(self, name: str) -> Iterator[sqlalchemy.Connection]:
        with self._in_use:
            if name not in self._engines:
                for earlier_run in self._engines.keys() - {_INDEX}:
                    self._engines.pop(earlier_run).dispose()
                self._engines[name] = self._open(name)
            with self._engines[name].begin() as connection:
                yield connection

    def _open(self, name: str) -> sqlalchemy.Engine:
        path = Path(self.path_for_shard(name))
        if path.exists() or name == _INDEX:
            with super().run_connection(name):  # which completes a database that was left half made
                pass
        else:
            _create_like(Path(self.path_for_shard(_INDEX)), path)

        def connect() -> sqlite3.Connection:
            connection = sqlite3.connect(path, _BUSY_SECONDS, check_same_thread=False)
            connection.execute("PRAGMA synchronous = NORMAL")  # a power cut may lose the last events, and damages none
            return connection

        return sqlalchemy.create_engine("sqlite://", creator=connect, poolclass=sqlalchemy.StaticPool)


def _create_like(index: Path, path: Path) -> None:
    """A run's database has the tables of the index. Dagster would load all its migrations, twice, to make them."""
    with closing(sqlite3.connect(index, _BUSY_SECONDS)) as model:
        tables = model.execute(
            "SELECT sql FROM sqlite_master WHERE sql NOT NULL AND name NOT LIKE 'sqlite%'"
        ).fetchall()
        versions = model.execute("SELECT version_num FROM alembic_version").fetchall()
    draft = path.with_suffix(f".{uuid.uuid4().hex}")
    try:
        with closing(sqlite3.connect(draft)) as made:
            made.executescript(";".join(["BEGIN", *(statement for (statement,) in tables)]))
            made.executemany("INSERT INTO alembic_version VALUES (?)", versions)
            made.commit()
            made.execute("PRAGMA journal_mode = WAL")
        with suppress(FileExistsError):  # the UI has asked for the run's events meanwhile
            path.hardlink_to(draft)
    finally:
        draft.unlink(missing_ok=True)
