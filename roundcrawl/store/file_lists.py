"""The lists that a commit names, one for each shard: a shard reads only its own, and a quiet shard's is reused."""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from roundcrawl.store.backends.blobs import Blobs
from roundcrawl.store.manifests import Commit, DataFile, FileList, read_manifest

LISTS = "lists/"


class FileLists:
    """Reads and writes the shards' lists of files, and caches them, since they never change."""

    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self._read: dict[str, list[DataFile]] = {}

    def read(self, key: str) -> list[DataFile]:
        if (files := self._read.get(key)) is None:
            self._read[key] = files = read_manifest(FileList, self._blobs, key).files
        return files

    def forget_all_but(self, keys: Collection[str]) -> None:
        self._read = {key: files for key in keys if (files := self._read.get(key)) is not None}

    def write(self, head: Commit, files: Iterable[DataFile]) -> dict[str, Any]:
        """Write the lists that have changed, and return the fields by which the commit after `head` names `files`."""
        owned: dict[int | None, list[DataFile]] = defaultdict(list)
        for file in files:
            owned[file.shard].append(file)
        lists = {shard: self._key_of(head, shard, own) for shard, own in owned.items() if shard is not None}
        return {"common": owned[None], "lists": lists}

    def _key_of(self, head: Commit, shard: int, files: list[DataFile]) -> str:
        if shard in head.lists and set(self.read(head.lists[shard])) == set(files):
            return head.lists[shard]
        key = f"{LISTS}{head.number + 1:010}-{shard:03}-{uuid.uuid4().hex[:12]}.json"
        self._blobs.create(key, FileList(files=files).encode())
        self._read[key] = files
        return key
