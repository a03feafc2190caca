"""DuckDB instances, capped in memory. Opening one costs more than a small stage, so they are used again."""

import atexit
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from roundcrawl.cores import usable_cores

_MEGABYTES_A_THREAD = 250
_MOST_BUSY_SECONDS = 3  # then it is closed, which gives back its memory and empties its caches
_MOST_IDLE = 2


@dataclass
class _Instance:
    connection: duckdb.DuckDBPyConnection
    limits: tuple[int, Path]
    busy_seconds: float = 0


_idle: list[_Instance] = []
_lock = threading.Lock()
atexit.register(_idle.clear)


@contextmanager
def borrowed(megabytes: int, spill_in: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection to an instance that has no tables, and that nobody else uses meanwhile."""
    with _lock:
        fitting = [index for index, each in enumerate(_idle) if each.limits == (megabytes, spill_in)]
        instance = _idle.pop(fitting[-1]) if fitting else None
    instance = instance or _Instance(_open(megabytes, spill_in), (megabytes, spill_in))
    started, to_close = time.monotonic(), [instance]
    try:
        instance.connection.execute("CREATE SCHEMA work; USE work")
        yield instance.connection
        instance.busy_seconds += time.monotonic() - started
        if instance.busy_seconds < _MOST_BUSY_SECONDS:
            instance.connection.execute("USE main; DROP SCHEMA work CASCADE")
            with _lock:
                _idle.append(instance)
                to_close, _idle[:] = _idle[:-_MOST_IDLE], _idle[-_MOST_IDLE:]
    finally:
        for each in to_close:
            each.connection.close()


def _open(megabytes: int, spill_in: Path) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "memory_limit": f"{megabytes}MiB",
            "temp_directory": str(spill_in / f"spill-{uuid.uuid4().hex}"),
            "threads": max(1, min(usable_cores(), megabytes // _MEGABYTES_A_THREAD)),
            "preserve_insertion_order": False,
            "checkpoint_threshold": "1TB",  # or DuckDB compresses tables that are about to be thrown away
            "autoinstall_known_extensions": False,
        }
    )
    connection.execute("SET GLOBAL parquet_metadata_cache = true")
    connection.execute("SET enable_progress_bar = false")  # which DuckDB draws in a notebook or under `python -c`
    for macros in ("macros.sql", "wildcards.sql"):
        connection.execute(Path(__file__).with_name(macros).read_text())
    return connection
