"""The search index: a follower that is a cache. It is always local, and whatever is wrong with it, it is built again.

Its place follows from the store's, so it needs no note. This module does not load `tantivy`.
"""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from roundcrawl.errors import CrawlError
from roundcrawl.query.followers.update import wait_for_lock
from roundcrawl.store.approvals import NO_FOLDER
from roundcrawl.store.backends.local import LocalBlobs, reporting_os_errors
from roundcrawl.store.store import Store

FILES = "tantivy"  # the folder with all of the index. The lock lies beside it, and is never deleted


def index_folder(store: Store) -> Path:
    """Return where this user's index of the store is, or is to be."""
    for folder in _possible_folders(store):
        if os.access(next(filter(os.path.exists, (folder, *folder.parents))), os.W_OK):
            return folder
    raise CrawlError("there is no place for the search index: set XDG_CACHE_HOME to a folder that you can write")


def delete_indexes(store: Store) -> list[Path]:
    """Delete the store's indexes, and return where they were. Only that erases a text, which tantivy merely hides."""
    folders = list(filter(os.path.exists, _possible_folders(store)))
    for folder in folders:
        with reporting_os_errors("delete the search index", folder), wait_for_lock(store, str(folder)):
            delete_files(folder)
    return folders


def delete_files(folder: Path) -> None:
    """Delete the index in a folder whose lock the caller has."""
    with suppress(FileNotFoundError):
        shutil.rmtree(folder / FILES)


def _possible_folders(store: Store) -> list[Path]:
    location = store.blobs.location
    folders = [Path(location, "roundcrawl-search")] if isinstance(store.blobs, LocalBlobs) else []
    with suppress(*NO_FOLDER):
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
        folders.append(cache / "roundcrawl" / "search" / hashlib.sha256(os.fsencode(location)).hexdigest())
    return folders
