"""Opens an index that is up to date, and keeps it open for as long as it and the store stay as they are."""

import hashlib
import mmap
import stat
from array import array
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from pathlib import Path

from duckdb import DuckDBPyConnection

from roundcrawl.errors import CrawlError
from roundcrawl.query.connection import querying
from roundcrawl.query.followers.search import index_folder
from roundcrawl.query.followers.search.index import SearchFollower, describe_files
from roundcrawl.query.followers.update import reporting_failures, wait_for_lock, write_backlog
from roundcrawl.store.store import Store

_RANKS = "ranks"  # a file with the sorted ids of the documents, then their ranks. So a new ranking rewrites no chunk
_last_opened: list["IndexReader"] = []


class IndexReader:
    """The index as it was when it was opened. Its files are mapped, so they may be deleted meanwhile."""

    def __init__(self, follower: SearchFollower, store_files: str) -> None:
        follower.index.config_reader("manual")  # which also reads the last commit
        self.searcher = follower.index.searcher()
        self._files, self._seal = follower.files, (follower.files.parent, store_files, describe_files(follower.files))
        with (follower.files / _RANKS).open("rb") as file:
            numbers = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        self._ids, self._ranks = numbers[: len(numbers) // 2].cast("Q"), numbers[len(numbers) // 2 :].cast("d")

    def is_current(self, folder: Path, store_files: str) -> bool:
        with suppress(OSError):
            return self._seal == (folder, store_files, describe_files(self._files))
        return False

    def rank_of(self, url_id: int) -> float:
        """Return the document's rank, or the mean if it has none yet."""
        at = bisect_left(self._ids, url_id)
        return self._ranks[at] if self._ids[at] == url_id else 1


def open_index(store: Store, notify: Callable[[str], None]) -> IndexReader:
    """Return the store's index as of its last commit. `notify` is told before a whole index is built."""
    store_files, folder = _describe_store(store), index_folder(store)
    for reader in _last_opened:
        if reader.is_current(folder, store_files):
            return reader
    with reporting_failures("search index", str(folder)):
        folder.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
        with wait_for_lock(store, str(folder)):
            follower = SearchFollower(folder)
            if not follower.is_sealed_at(store_files := _describe_store(store)):
                _update(store, follower, notify)
                follower.seal(store_files if store_files == _describe_store(store) else "")
            _last_opened[:] = [reader := IndexReader(follower, store_files)]
    return reader


def drop_refused_text(store: Store) -> None:
    """Delete the index now if the next search would, since there may be none. If that fails, the search still will."""
    with suppress(CrawlError):
        if (folder := index_folder(store)).exists():
            with wait_for_lock(store, str(folder)), querying(store) as connection:
                SearchFollower(folder).drop_if_refused(connection)


def _update(store: Store, follower: SearchFollower, notify: Callable[[str], None]) -> None:
    with querying(store, bounded=True) as connection, reporting_failures("search index", str(follower.files.parent)):
        follower.drop_if_refused(connection)
        if follower.owner() is None:
            notify(f"Building the search index in {follower.files.parent}")
        follower.create(connection, store.head().store_id)
        write_backlog(connection, follower)
        _write_ranks(connection, follower.files / _RANKS)


def _write_ranks(connection: DuckDBPyConnection, path: Path) -> None:
    ids, ranks = array("Q"), array("d")
    connection.execute("SELECT md5_number_lower(url), rank FROM ranks ORDER BY 1")
    for url_id, rank in chain(iter(connection.fetchone, None), [(2**64 - 1, 1)]):  # the last ends every look-up
        ids.append(url_id)
        ranks.append(rank)
    path.unlink(missing_ok=True)  # others may have it mapped
    path.write_bytes(ids.tobytes() + ranks.tobytes())


def _describe_store(store: Store) -> str:
    """Data files and their lists have random names, so no other history or restored copy has the same."""
    return hashlib.sha256(store.head().model_dump_json(include={"store_id", "lists", "common"}).encode()).hexdigest()
