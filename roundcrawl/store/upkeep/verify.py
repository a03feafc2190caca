"""Checks a whole store. It takes no lease and changes nothing, so it may run beside a crawl."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import pyarrow as pa
import pyarrow.parquet as pq

from roundcrawl.errors import StoreError
from roundcrawl.model.controls import Control
from roundcrawl.store import inbox, schema
from roundcrawl.store.manifests import Commit, DataFile, Stage, find_manifest
from roundcrawl.store.rounds import MATCHED, PLACED, RELAYS, OpenRound
from roundcrawl.store.store import COMMITS, DATA_KEY, INBOX, RETIRED, ROUNDS, VIEWS, Store, commit_key, number_in
from roundcrawl.store.upkeep.consistency import disagreements
from roundcrawl.store.upkeep.integrity import damage
from roundcrawl.store.upkeep.sweep import retired_keys

_MOST_PASSES = 5
_READERS = 4


def verify(store: Store) -> list[str]:
    """Every problem found, each in one line that names its file."""
    file_problem = cache(lambda file: damage(store, file) or _miscount(store, file))
    try:
        for _ in range(_MOST_PASSES):
            head = store.head()
            try:
                problems = list(dict.fromkeys(_problems(store, head, file_problem)))
            except StoreError as error:
                problems = [str(error)]
            if not problems or store.head().number == head.number:  # or a crawl has moved on, and cleared away
                break
    except StoreError as error:
        return [str(error)]
    return problems


@contextmanager
def _noting_failure(problems: list[str]) -> Iterator[None]:
    """Add a StoreError to `problems`, so that the check goes on."""
    try:
        yield
    except StoreError as error:
        problems.append(str(error))


def _problems(store: Store, head: Commit, file_problem: Callable[[DataFile], str | None]) -> list[str]:
    problems = _unreadable_manifests(store, head)
    files = list(head.files)
    if head.plan:
        round_ = OpenRound(store, head)
        for stage in (*Stage, *RELAYS, MATCHED, PLACED):
            with _noting_failure(problems):
                files += [file for series in round_.series(stage).values() for each in series for file in each.written]
        for key in round_.shared_keys():
            with _noting_failure(problems):
                files += round_.manifest(key).files
        problems += (f"{store.where(key)} is missing" for key in sorted(set(head.plan.inbox) - set(inbox.keys(store))))
    with ThreadPoolExecutor(_READERS) as readers:
        problems += filter(None, readers.map(file_problem, dict.fromkeys(files)))
    if not any(map(file_problem, head.files)):  # the answers are cached
        problems += disagreements(store, head)
    with _noting_failure(problems):
        problems += _traces_of_a_later_commit(store, head)
    return problems


def _unreadable_manifests(store: Store, head: Commit) -> list[str]:
    problems: list[str] = []
    for kind, folder in ((Commit, COMMITS), (Control, INBOX)):
        for blob in store.own_files(folder):
            with _noting_failure(problems):
                find_manifest(kind, store.blobs, blob.key)
    for note in store.own_files(RETIRED):
        with _noting_failure(problems):
            retired_keys(store, note.key)
    if head.round > 0 and store.blobs.read(VIEWS) is None:
        problems.append(f"{store.where(VIEWS)} is missing: `roundcrawl compact` writes it again")
    return problems


def _traces_of_a_later_commit(store: Store, head: Commit) -> Iterator[str]:
    """A round's manifests are written after the commit that opens it, and views.sql after the one that it shows."""
    lost = f"{store.where(commit_key(head.number + 1))} is missing"
    opened = head.plan.round if head.plan else head.round
    for blob in store.own_files(ROUNDS):
        if f"/{Stage.FRONTIER}/" in blob.key and (number := number_in(blob.key, "round")) > opened:
            yield f"{lost}: round {number} has run, but no commit opens it"
            return
    views = (store.blobs.read(VIEWS) or b"").decode(errors="replace")
    shown = {found[0] for found in DATA_KEY.finditer(views)} - {file.key for file in head.files}
    for note in store.own_files(RETIRED) if shown else ():
        shown -= set(retired_keys(store, note.key))
    if shown:
        yield f"{lost}: {VIEWS} names {min(shown)}, which the newest commit does not know"


def _miscount(store: Store, file: DataFile) -> str | None:
    if file.table not in schema.TABLES:
        return f"{store.where(file.key)} is listed under the table {file.table!r}, which does not exist"
    try:
        with store.blobs.open(file.key) as source:
            rows = pq.read_metadata(source).num_rows
    except (pa.ArrowException, StoreError) as error:
        return f"{store.where(file.key)} cannot be read: {error}"
    return None if rows == file.rows else f"{store.where(file.key)} has {rows:,} rows, not {file.rows:,}"
