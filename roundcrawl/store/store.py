"""A store, and its log of commits.

Commit n + 1 is made from commit n and written create-if-absent, so of two writers one wins and the other starts over
from the winner's. Opening a round, ending it and compacting are all commits.
"""

import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from roundcrawl.errors import InputError, StoreError
from roundcrawl.model.controls import Action
from roundcrawl.settings import Settings
from roundcrawl.settings.record import SettingsRecord
from roundcrawl.store.approvals import approve
from roundcrawl.store.backends.blobs import Blob, Blobs, Lease
from roundcrawl.store.backends.location import open_blobs
from roundcrawl.store.file_lists import LISTS, FileLists
from roundcrawl.store.manifests import FORMAT, Commit, decode

DEFAULT_STORE = "crawl-store"
COMMITS, DATA, ROUNDS, INBOX, RETIRED, VIEWS = "commits/", "data/", "rounds/", "inbox/", "retired/", "views.sql"
# The names that a store gives to its files, by folder. The groups are the numbers that `number_in` reads.
_OWN_NAMES = {
    COMMITS: r"\d{10}\.json",
    DATA: r"\w+/(?P<round>\d{8})-[0-9a-f]{32}\.parquet",
    ROUNDS: r"(?P<round>\d{8})/(?:.+\.json|progress/\d+)",
    INBOX: rf"(?P<posted_ns>\d{{20}})-\w+\.(?:{'|'.join(Action)})\.json",
    RETIRED: r"\d{20}-\w+\.json",
    LISTS: r"(?P<commit>\d{10})-(?P<shard>\d{3})-\w+\.json",
}
DATA_KEY = re.compile(DATA + _OWN_NAMES[DATA])


def round_folder(number: int) -> str:
    """Return the folder with the manifests of a round."""
    return f"{ROUNDS}{number:08}/"


def number_in(key: str, group: str) -> int:
    """Read a number from the name of one of the store's own files, such as the `round` of a data file."""
    folder, _, name = key.partition("/")
    found = re.fullmatch(_OWN_NAMES[f"{folder}/"], name)
    assert found, key
    return int(found[group])


def commit_key(number: int) -> str:
    return f"{COMMITS}{number:010}.json"


class Store:
    """The files of one crawl, with the settings to work on them with."""

    def __init__(self, blobs: Blobs, settings: Settings, leases: tuple[Lease, ...] = ()) -> None:
        self.blobs = blobs
        self.settings = settings
        self._leases = leases
        self._lists = FileLists(blobs)
        self._last_read: tuple[Blob, Commit] | None = None

    @classmethod
    def at(cls, location: str, settings: Settings | None = None, s3_client: Any = None) -> "Store":
        """The store in a folder or at `s3://bucket/prefix`. Nothing is read or created yet."""
        settings = settings or Settings()
        return cls(open_blobs(location, s3_client, settings.lease_seconds, settings.outage_seconds), settings)

    def under(self, *leases: Lease) -> "Store":
        """The store for work that needs `leases`: once one of them is lost, it can neither fetch nor commit."""
        return self._sharing_reads(self.settings, (*self._leases, *leases))

    def with_settings(self, settings: Settings) -> "Store":
        return self._sharing_reads(settings, self._leases)

    def check_leases(self) -> None:
        """Wait until the leases of this work are certain, or raise LeaseLostError."""
        for lease in self._leases:
            lease.check()

    def has_leases(self) -> bool:
        """As `check_leases`, but False where that would wait."""
        return all(lease.is_certain() for lease in self._leases)

    @contextmanager
    def idle(self) -> Iterator[None]:
        """Let the leases be kept at less cost while their holder only waits for work."""
        with ExitStack() as stack:
            for lease in self._leases:
                stack.enter_context(lease.idle())
            yield

    def where(self, key: str) -> str:
        """Return a file's full path or URL, for a message."""
        return f"{self.blobs.location}/{key}"

    def own_files(self, folder: str) -> list[Blob]:
        """List the files in a folder that have a store's names. Others may be the user's, as with `--store .`."""
        is_own = re.compile(folder + _OWN_NAMES[folder]).fullmatch
        return [blob for blob in self.blobs.list(folder) if is_own(blob.key)]

    def exists(self) -> bool:
        return self._newest() is not None

    def head(self) -> Commit:
        """Return the newest commit. It is an error if there is no store."""
        if head := self.head_if_any():
            return head
        self._refuse_headless()
        raise InputError(f"there is no store at {self.blobs.location}: start one with `roundcrawl crawl URL`")

    def head_if_any(self) -> Commit | None:
        """Return the newest commit, or None if there is no store."""
        while blob := self._newest():
            if (known := self._last_read) and known[0] == blob:
                return known[1]
            if (data := self.blobs.read(blob.key)) is not None:
                self._last_read = known = blob, self.decode_commit(blob.key, data)
                self._lists.forget_all_but(known[1].lists.values())
                return known[1]
        return None

    def create(self, *, is_demo: bool = False) -> Commit:
        """Make sure that the store exists and can be written, and return its head."""
        if self.head_if_any():
            self.blobs.check_writable()
            return self.lock_out_older_releases()
        self._refuse_headless()
        self.blobs.check_writable()
        shards, record = self.settings.shards, SettingsRecord.of(self.settings)
        first = Commit(number=0, store_id=uuid.uuid4().hex, shards=shards, is_demo=is_demo, settings=record, traffic={})
        approve(self.blobs.location, first.store_id, self.settings)
        self.blobs.create(commit_key(0), first.encode())
        return self.head()

    def lock_out_older_releases(self) -> Commit:
        """Raise the format's number, and return the head. Call it before any write, which they could misread."""
        while (head := self.head()).format < FORMAT:
            self.commit(lambda head: {} if head.format < FORMAT else None)
        return head

    def commit(self, change: Callable[[Commit], dict[str, Any] | None]) -> Commit | None:
        """Commit the fields that `change` makes of the head. It runs again if the head moves, and may give None."""
        while True:
            head = self.head()
            changes = change(head)
            if changes is None:
                return None
            if "files" in changes:
                changes = dict(changes)
                changes |= self._lists.write(head, changes.pop("files"))
            made = head.model_copy(update=changes | {"number": head.number + 1, "format": FORMAT})
            key = commit_key(made.number)
            self.check_leases()
            # Old commits are deleted, so a writer that was paused for long could find its number free again.
            newest = self._newest()
            if newest and newest.key == commit_key(head.number) and self.blobs.create(key, made.encode()):
                return made

    def _sharing_reads(self, settings: Settings, leases: tuple[Lease, ...]) -> "Store":
        store = Store(self.blobs, settings, leases)
        store._lists, store._last_read = self._lists, self._last_read
        return store

    def _newest(self) -> Blob | None:
        commits = self.own_files(COMMITS)
        return commits[-1] if commits else None

    def _refuse_headless(self) -> None:
        if self.own_files(DATA) and not self.exists():
            raise StoreError(f"{self.blobs.location} holds crawl data, but the files in {COMMITS} are missing")

    def decode_commit(self, key: str, data: bytes) -> Commit:
        """Parse a commit of this store. An error names `key`."""
        # Read apart from the rest, which a newer format may have changed in any way.
        version = re.search(rb'"format"\s*:\s*(\d+)', data)
        if version and int(version[1]) > FORMAT:
            raise StoreError(
                f"{self.blobs.location} has format {int(version[1])}, which is newer than this roundcrawl "
                f"reads ({FORMAT}): upgrade roundcrawl"
            )
        return decode(Commit, data, self.where(key)).reading_lists_with(self._lists.read)
