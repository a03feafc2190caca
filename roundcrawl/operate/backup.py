"""Copies a store as it stood at one moment. It takes no lease on the source, so a crawl may be running there.

The copy is written in an order in which a crawl could have written it: data, inbox, lists, commit, then the open round.
"""

import hashlib
import uuid
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from roundcrawl.errors import CrawlError, InputError, StoreError
from roundcrawl.query.followers import KINDS
from roundcrawl.query.views import publish_views, require_own_views
from roundcrawl.store import inbox, leases
from roundcrawl.store.backends.local import reporting_os_errors
from roundcrawl.store.file_lists import LISTS
from roundcrawl.store.follower_notes import note_keys
from roundcrawl.store.manifests import Commit, DataFile, Manifest, Output, Stage, decode
from roundcrawl.store.privacy import is_private, make_private
from roundcrawl.store.rounds import MATCHED, PLACED, RELAYS
from roundcrawl.store.store import COMMITS, DATA, ROUNDS, Store, commit_key, round_folder
from roundcrawl.store.upkeep.sweep import sweep

RECEIPT = "backup.json"
_MOST_ATTEMPTS = 20
_COPIERS = 4
# Each manifest is written after all that it builds on. "" stands for those that the shards share.
_WRITING_ORDER = (Stage.FRONTIER, Stage.FETCH, Stage.LINKS, MATCHED, "", *RELAYS, PLACED, Stage.DEDUP, Stage.DOCUMENTS)


@dataclass(frozen=True)
class BackupResult:
    """The commit that a backup has reached, and how much it had to copy."""

    head: Commit
    copied_files: int
    copied_bytes: int


class _Receipt(Manifest):
    """What backups have put in the copy. Anything else there is the work of a crawl, which is not to be lost."""

    store_id: str
    manifests: dict[str, str]  # with their checksums


@dataclass(frozen=True)
class _Snapshot:
    """Everything that makes up the store at one moment."""

    head: Commit
    manifests: dict[str, bytes]  # in the order to write them in
    files: set[DataFile]


def backup(source: Store, copy: Store) -> BackupResult:
    """Make `copy` the same as `source`, writing only what it lacks."""
    store_id = source.head().store_id
    here, there = f"{source.blobs.location}/", f"{copy.blobs.location}/"
    if here.startswith(there) or there.startswith(here):
        raise InputError(f"{copy.blobs.location} overlaps the store itself: give another destination")
    _own_manifests(copy, store_id)
    if copy.exists() and copy.head().number > source.head().number:
        raise InputError(f"{copy.blobs.location} is further on than {source.blobs.location}: give another destination")
    require_own_views(copy)
    if is_private(source):
        make_private(copy)
    copy.blobs.check_writable()
    lease = leases.take_unless_held(copy, leases.CRAWL)
    if lease is None:
        raise CrawlError(f"a crawl or another backup is running on {copy.blobs.location}")
    with lease, leases.wait_for(copy, leases.UPKEEP):
        earlier = _own_manifests(copy, store_id)
        copy.blobs.write(RECEIPT, _Receipt(store_id=store_id, manifests=earlier).encode())
        copied: list[DataFile] = []
        _catch_up(source, copy, copied)
        snapshot = _catch_up(source, copy, copied)  # the first pass may have taken hours
        lease.check()
        manifests = {key: _checksum(data) for key, data in snapshot.manifests.items()}
        copy.blobs.write(RECEIPT, _Receipt(store_id=store_id, manifests=earlier | manifests).encode())
        for key, data in snapshot.manifests.items():
            if earlier.get(key) != manifests[key]:
                copy.blobs.write(key, data)
        copy.blobs.delete(sorted(earlier.keys() - manifests.keys()))
        publish_views(copy)
        sweep(copy, grace_seconds=0)
    return BackupResult(snapshot.head, len(copied), sum(file.size for file in copied))


def _own_manifests(copy: Store, store_id: str) -> dict[str, str]:
    """Return the checksums of the copy's manifests. Raise if a backup of this store did not write them all."""
    data = copy.blobs.read(RECEIPT)
    receipt = None if data is None else decode(_Receipt, data, copy.where(RECEIPT))
    held = copy.head_if_any()
    held_id = held.store_id if held else receipt.store_id if receipt else None
    if held_id != store_id and (held_id or copy.blobs.list(DATA)):
        raise InputError(f"{copy.blobs.location} holds a different store, or other data: give another destination")
    keys = [*inbox.keys(copy), *(blob.key for folder in (LISTS, COMMITS, ROUNDS) for blob in copy.blobs.list(folder))]
    found = {key: _checksum(data) for key, data in _read(copy, keys).items()}
    if changed := sorted(found.items() - (receipt.manifests if receipt else {}).items()):
        raise InputError(
            f"{copy.blobs.location} has work of its own ({changed[0][0]}), which a backup would overwrite: "
            "give another destination"
        )
    return found


def _catch_up(source: Store, copy: Store, copied: list[DataFile]) -> _Snapshot:
    """Take a snapshot, and copy its data files. Those that had to be written are added to `copied`."""

    def bring(file: DataFile) -> None:
        _copy_file(source, copy, file)
        copied.append(file)

    for _ in range(_MOST_ATTEMPTS):
        head = source.head()
        try:
            snapshot = _snapshot(source, head)
            if source.head().number != head.number:
                continue
            held = {blob.key: blob.size for blob in copy.blobs.list(DATA)}
            with ThreadPoolExecutor(_COPIERS) as copiers:
                list(copiers.map(bring, [file for file in snapshot.files if held.get(file.key) != file.size]))
            return snapshot
        except StoreError:
            if source.head().number == head.number:  # or the file may have been cleared away
                raise
    raise StoreError(f"{source.blobs.location} changes faster than it can be copied: raise grace_seconds")


def _snapshot(source: Store, head: Commit) -> _Snapshot:
    notes = [key for kind in KINDS for key in note_keys(source.blobs, kind.notes_folder)]
    manifests = _read(source, [*notes, *inbox.keys(source), *head.lists.values(), commit_key(head.number)])
    files = set(head.files)
    if head.plan:
        if missing := set(head.plan.inbox) - manifests.keys():
            raise StoreError(f"{source.where(min(missing))} is missing")
        folder, keys = round_folder(head.plan.round), list[str]()
        for stage in reversed(_WRITING_ORDER):  # so that none is seen without those that it builds on
            listed = (blob.key for blob in source.blobs.list(f"{folder}{stage}/" if stage else folder))
            keys[:0] = [key for key in listed if key.endswith(".json") and (stage or "/" not in key[len(folder) :])]
        for key, data in _read(source, keys).items():
            manifests[key] = data
            files.update(decode(Output, data, source.where(key)).written)
    return _Snapshot(head, manifests, files)


def _copy_file(source: Store, copy: Store, file: DataFile) -> None:
    path, digest = copy.blobs.scratch() / f"{uuid.uuid4().hex}.part", hashlib.sha256()
    with reporting_os_errors("write", path):
        try:
            with source.blobs.open(file.key) as original, path.open("xb") as staged:
                while chunk := original.read(8 * 2**20):
                    digest.update(chunk)
                    staged.write(chunk)
            if digest.hexdigest() != file.sha256:
                raise StoreError(f"{source.where(file.key)} is damaged: its checksum does not match")
            copy.blobs.upload(file.key, path)
        finally:
            path.unlink(missing_ok=True)


def _read(store: Store, keys: Iterable[str]) -> dict[str, bytes]:
    return {key: data for key in keys if (data := store.blobs.read(key)) is not None}


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
