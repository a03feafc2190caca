"""Brings any follower up to the store's last commit.

An update first records where it is heading, and moves the finished position with its last write. So a killed update
is simply done again, and its rows are not trusted if a restore has since undone their round.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from roundcrawl.errors import CrawlError, InputError
from roundcrawl.query.connection import first_row, querying
from roundcrawl.query.feed.positions import is_in_history, read_position
from roundcrawl.query.followers.follower import Bookmarks, Follower, FollowerKind
from roundcrawl.store import leases
from roundcrawl.store.backends.blobs import Blobs, Lease
from roundcrawl.store.backends.local import LocalBlobs
from roundcrawl.store.follower_notes import note_follower
from roundcrawl.store.privacy import close_to_others, is_private
from roundcrawl.store.sql import queries_beside
from roundcrawl.store.store import Store

_sql = queries_beside(__file__)
_LOCK_FOLDER, _LOCK = "_roundcrawl", "writer"  # the readers of data lakes skip names that start with an underscore


@dataclass(frozen=True)
class Update:
    """Where a follower that is up to date stands, and what was written to get it there."""

    version: int  # of the follower
    round: int  # of the store
    upserts: int = 0
    deletes: int = 0


@dataclass(frozen=True)
class _Backlog:
    """What has happened in the store since a follower's position."""

    has_changes: bool
    purged_hosts: list[str] | None
    purge_id: int | None  # None unless there is something to erase

    @property
    def is_empty(self) -> bool:
        return not self.has_changes and self.purge_id is None


def update(store: Store, kind: FollowerKind, location: str) -> Update:
    """Create the follower, or bring it up to date. It may be repeated, or killed, at any point."""
    with reporting_failures(kind.noun, location):
        blobs = folder_at(kind, location)
        follower = _open_own(store, kind, location)
        if isinstance(blobs, LocalBlobs) and is_private(store):
            Path(blobs.location).mkdir(parents=True, exist_ok=True)
            close_to_others(Path(blobs.location))
        # The lock comes first, so that its holder never reads an older commit than the follower shows.
        with (
            wait_for_lock(store, blobs.location),
            querying(store, bounded=True) as connection,
            reporting_failures(kind.noun, location),  # or `querying` would blame a query for the follower's OSError
        ):
            follower.create(connection, store.head().store_id)
            _refuse_foreign(store, kind, location, follower.owner())
            note_follower(store, kind.notes_folder, blobs.location)
            return write_backlog(connection, follower)


def read_if_current(store: Store, kind: FollowerKind, location: str) -> Update | None:
    """Return where the follower stands, or None if it is missing or behind. This writes nothing."""
    with reporting_failures(kind.noun, location):
        follower = _open_own(store, kind, location)
        if follower.owner() is None:
            return None
        bookmarks = follower.bookmarks()
        with querying(store) as connection:
            is_current = _shares_history(connection, bookmarks) and _backlog(connection, bookmarks).is_empty
            return Update(follower.version(), read_position(connection).round) if is_current else None


def is_present(store: Store, kind: FollowerKind, location: str) -> bool:
    """Whether a follower that was made from this store is there."""
    with reporting_failures(kind.noun, location):
        return kind.open(location).owner() == store.head().store_id


def is_locked(store: Store, kind: FollowerKind, location: str) -> bool:
    """Whether an update of the follower is under way."""
    return _lock_store(store, folder_at(kind, location).location).blobs.is_leased(_LOCK)


def wait_for_lock(store: Store, location: str) -> Lease:
    """Take the lock that lets one process at a time write the follower."""
    return leases.wait_for(_lock_store(store, location), _LOCK)


def folder_at(kind: FollowerKind, location: str) -> Blobs:
    """Return the follower's folder, whose `location` is absolute."""
    try:
        return Store.at(location).blobs
    except InputError:
        raise InputError(f"a {kind.noun} is a folder or s3://bucket/prefix, not {location!r}") from None


def write_backlog(connection: duckdb.DuckDBPyConnection, follower: Follower) -> Update:
    """Bring a follower whose lock the caller has up to the connection's commit."""
    if not _shares_history(connection, follower.bookmarks()):
        follower.clear()
    latest, bookmarks, counts = read_position(connection), follower.bookmarks(), Counter[str]()
    backlog = _backlog(connection, bookmarks)
    if not backlog.is_empty:
        follower.start(latest)
        if backlog.purge_id is not None:
            follower.erase(backlog.purged_hosts or (), backlog.purge_id)
        counts = follower.apply(connection, follower.bookmarks().finished.round, latest)
    return Update(follower.version(), latest.round, counts["upserts"], counts["deletes"])


def _shares_history(connection: duckdb.DuckDBPyConnection, bookmarks: Bookmarks) -> bool:
    return is_in_history(connection, bookmarks.finished) and is_in_history(connection, bookmarks.started)


def _backlog(connection: duckdb.DuckDBPyConnection, bookmarks: Bookmarks) -> _Backlog:
    row = first_row(connection, _sql("backlog", after=bookmarks.finished.round, was_cleared=bookmarks.was_cleared))
    return _Backlog(**row)


def _open_own(store: Store, kind: FollowerKind, location: str) -> Follower:
    """Open the follower, unless its folder holds anything else: a purge deletes the files that it does not know."""
    blobs = folder_at(kind, location)
    follower = kind.open(blobs.location)
    owner = follower.owner()
    if owner is None and any(not blob.key.startswith((_LOCK_FOLDER, kind.first_files)) for blob in blobs.list("")):
        raise InputError(f"{location} holds other files: a {kind.noun} needs a folder of its own")
    _refuse_foreign(store, kind, location, owner)
    return follower


def _refuse_foreign(store: Store, kind: FollowerKind, location: str, owner: str | None) -> None:
    if owner not in (None, store.head().store_id):
        raise InputError(f"the {kind.noun} {location} was not made from this store: choose another folder")


def _lock_store(store: Store, location: str) -> Store:
    return Store.at(f"{location}/{_LOCK_FOLDER}", store.settings)


@contextmanager
def reporting_failures(noun: str, location: str) -> Iterator[None]:
    """Turn the errors of a follower's library into a CrawlError."""
    try:
        yield
    except (CrawlError, duckdb.Error):
        raise
    except Exception as error:  # deltalake, for one, raises its own types, OSError, ValueError and plain Exception
        raise CrawlError(f"cannot update the {noun} {location}: {' '.join(str(error).split())}") from error
