"""Whether a file is still what its manifest says."""

import hashlib
from collections.abc import Iterable

from roundcrawl.errors import StoreError
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.store import Store


def damage(store: Store, file: DataFile) -> str | None:
    """Return what is wrong with the file in words that name it, or None if it is whole."""
    digest, size = hashlib.sha256(), 0
    try:
        with store.blobs.open(file.key) as source:
            while chunk := source.read(8 * 2**20):
                digest.update(chunk)
                size += len(chunk)
    except StoreError as error:
        return str(error)
    if size != file.size:
        return f"{store.where(file.key)} is damaged: it has {size:,} bytes, not {file.size:,}"
    if digest.hexdigest() != file.sha256:
        return f"{store.where(file.key)} is damaged: its checksum does not match"
    return None


def require_whole(store: Store, files: Iterable[DataFile]) -> None:
    """Raise a StoreError if any of `files` is missing or damaged."""
    for file in files:
        if problem := damage(store, file):
            raise StoreError(problem)
