"""Deletes the files that nothing needs any more. The caller holds the upkeep lease, so no merge is under way."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator

from roundcrawl.errors import StoreError
from roundcrawl.store.backends.local import LocalBlobs, sweep_abandoned
from roundcrawl.store.file_lists import LISTS
from roundcrawl.store.manifests import Commit
from roundcrawl.store.store import (
    COMMITS,
    DATA,
    INBOX,
    RETIRED,
    ROUNDS,
    VIEWS,
    Store,
    commit_key,
    number_in,
    round_folder,
)

_COMMIT_KEPT_SECONDS = 600
_LIST_KEPT_SECONDS = 60  # at least, even after a purge: whoever has just read a commit reads its lists next


def sweep(store: Store, grace_seconds: float) -> int:
    """Delete what has been out of use for `grace_seconds`, and return how many files that was."""
    # Listed before the head is read: a file that a commit drops after that was in the head, or is in a later round.
    candidates = [*store.own_files(DATA), *store.own_files(ROUNDS)]
    commits = store.own_files(COMMITS)
    head = store.head()
    notes = store.own_files(RETIRED)
    horizon = time.time() - grace_seconds if grace_seconds else float("inf")

    needed = {file.key for file in head.files}
    for note in notes:
        if note.modified_at > horizon:
            needed.update(retired_keys(store, note.key))
    unused = [
        blob.key
        for blob in candidates
        if number_in(blob.key, "round") <= head.round and blob.key not in needed and blob.modified_at <= horizon
    ]
    unused += [note.key for note in notes if note.modified_at <= horizon]
    unused += _outdated_lists(store, head, min(horizon, time.time() - _LIST_KEPT_SECONDS))
    commit_horizon = max(horizon, time.time() - _COMMIT_KEPT_SECONDS)
    unused += [
        blob.key for blob in commits if blob.key < commit_key(head.number) and blob.modified_at <= commit_horizon
    ]
    store.blobs.delete(unused)
    return len(unused)


def _outdated_lists(store: Store, head: Commit, horizon: float) -> Iterator[str]:
    """Yield the lists that had been replaced by the time `horizon`, but none of a commit that is being made."""
    old = defaultdict(list)
    for blob in store.own_files(LISTS):
        if number_in(blob.key, "commit") <= head.number and blob.modified_at <= horizon:
            old[number_in(blob.key, "shard")].append(blob.key)
    for shard, keys in old.items():
        current = head.lists.get(shard)
        in_use = current if current is None or current in keys else keys[-1]
        yield from (key for key in keys if key != in_use)


def sweep_scratch(store: Store, round_: int) -> None:
    """Delete the temporary files from before a committed round: no live process can still be writing those."""
    manifests = store.blobs.list(round_folder(round_))
    if manifests and isinstance(store.blobs, LocalBlobs):  # a bucket's scratch folder is no part of it, and is shared
        sweep_abandoned(store.blobs.scratch(), before=min(blob.modified_at for blob in manifests))


def erase(store: Store) -> None:
    """Delete the whole store. Its commits go last, so that an interrupted erasure is recognised and repeated."""
    for folder in (INBOX, ROUNDS, RETIRED, DATA, LISTS):
        store.blobs.delete(blob.key for blob in store.own_files(folder))
    store.blobs.delete([VIEWS, *(blob.key for blob in store.own_files(COMMITS))])


def retired_keys(store: Store, key: str) -> list[str]:
    """Return the keys of the replaced files that a note in `retired/` lists."""
    try:
        keys: list[str] = json.loads(store.blobs.read(key) or b"[]")
    except ValueError:
        raise StoreError(f"{store.where(key)} is damaged: it is not JSON") from None
    return keys
