"""Takes over an instance that came with a store: its history is kept, and nothing in it is left to start.

A queued run, a backfill or a sensor's unfinished tick would be launched with the settings that its sender chose, and
those can name a program. This does not import Dagster.
"""

import fcntl
import os
import sqlite3
import time
from contextlib import ExitStack, closing
from pathlib import Path

from roundcrawl.errors import CrawlError

# The stamp holds the anchor's inode and time of change, which no copy, archive or checkout can set.
_ANCHOR, _STAMP = ".roundcrawl-anchor", ".roundcrawl-stamp"
_BUSY_SECONDS = 30
_CANCEL_RUNS = "UPDATE OR ABORT runs SET status = 'CANCELED' WHERE status NOT IN ('SUCCESS', 'FAILURE', 'CANCELED')"
_DELETE_BACKFILLS = "DELETE FROM bulk_actions WHERE status NOT LIKE 'COMPLETED%' AND status != 'CANCELED'"
_DELETE_FALSE_RUNS = "DELETE FROM runs WHERE run_id GLOB '*[^0-9a-f-]*'"  # a run's id becomes a file's name
# Or executing a run again would use its sender's settings.
_FORGET_SETTINGS = """UPDATE OR ABORT runs
    SET run_body = json_remove(run_body, '$.run_config.resources', '$.run_config.execution')"""


def adopt(home: Path) -> str:
    """Make the instance safe unless this user already has, in this very folder. Return what the user has to know."""
    with ExitStack() as stack:
        folder = os.open(home, os.O_RDONLY)
        stack.callback(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX)
        if not home.is_symlink() and _is_adopted(home):
            return ""
        if link := next((path for path in (home, *home.rglob("*")) if path.is_symlink()), None):
            raise CrawlError(f"{link} is a link, which could lead anywhere: delete it, or set DAGSTER_HOME")
        done = [*_cancel_waiting_work(home), *_reset_automation(home)]
        for name in (_ANCHOR, _STAMP):
            (home / name).unlink(missing_ok=True)
        (home / _ANCHOR).touch()
        (home / _STAMP).write_bytes(_identity(home / _ANCHOR))
        return " ".join(done)


def _is_adopted(home: Path) -> bool:
    anchor, stamp = home / _ANCHOR, home / _STAMP
    is_ours = anchor.exists() and anchor.lstat().st_uid == os.geteuid()
    return is_ours and stamp.is_file() and stamp.read_bytes() == _identity(anchor)


def _identity(file: Path) -> bytes:
    status = file.lstat()
    return f"{status.st_ino} {status.st_ctime_ns}\n".encode()


def _cancel_waiting_work(home: Path) -> list[str]:
    file = home / "history" / "runs.db"
    if not file.exists():
        return []
    try:
        with closing(sqlite3.connect(file, _BUSY_SECONDS)) as database, database:
            # Dagster makes neither, and either could bring a run back.
            unwanted = database.execute("SELECT type, name FROM sqlite_master WHERE type IN ('trigger', 'view')")
            for kind, name in unwanted.fetchall():
                quoted = name.replace('"', '""')
                database.execute(f'DROP {kind} IF EXISTS "{quoted}"')
            database.execute("REINDEX")
            database.execute(_DELETE_FALSE_RUNS)
            database.execute(_FORGET_SETTINGS)
            count = database.execute(_CANCEL_RUNS).rowcount + database.execute(_DELETE_BACKFILLS).rowcount
    except sqlite3.Error as error:
        raise CrawlError(
            f"Dagster cannot use its instance in {home}: {error}. The store is whole; "
            "if the instance is damaged, deleting it loses run history and nothing else"
        ) from error
    return [f"Unfinished runs and backfills in it have been canceled: {count:,}."] if count else []


def _reset_automation(home: Path) -> list[str]:
    folder = home / "schedules"
    if not folder.exists():
        return []
    folder.rename(home / f"schedules-until-{time.time_ns()}")
    return ["Its sensors and schedules are back at their defaults: in the UI, turn on again those that you use."]
