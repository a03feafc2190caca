"""Where the store's followers are, so that a purge can reach them. Each kind has its own `folder` of notes.

Each follower is noted twice. The user's own note is outside of the store, so that a restore does not lose it and no
sender of a store can forge it. Only that note lets us open the follower unasked. The store's tells everybody else.
"""

import hashlib
import logging
import re
from contextlib import suppress

from roundcrawl.errors import StoreError
from roundcrawl.store.approvals import NO_FOLDER, own_folder
from roundcrawl.store.backends.blobs import Blobs
from roundcrawl.store.backends.local import LocalBlobs
from roundcrawl.store.manifests import Manifest, find_manifest
from roundcrawl.store.store import Store

_log = logging.getLogger(__name__)


class _Note(Manifest):
    location: str


def note_follower(store: Store, folder: str, location: str) -> None:
    """Note the follower before any text is written to it. A store that is read-only can be followed all the same."""
    key, note = _key(folder, location, "json"), _Note(location=location).encode()
    with suppress(StoreError, *NO_FOLDER):  # a purge then names the follower, and asks the user to update it
        _write_if_changed(_own_notes(store), key, note)
    try:
        _write_if_changed(store.blobs, key, note)
    except StoreError as error:
        _log.warning("The store cannot note %s, so update it after others have run `purge`: %s", location, error)


def note_failure(store: Store, folder: str, location: str, failure: str | None) -> None:
    """Keep the cause of a failed update for the round's check, which may not try again. None stands for success."""
    with suppress(StoreError):  # the check then says only that the follower is behind
        _write_if_changed(store.blobs, _key(folder, location, "failure"), (failure or "").encode(errors="replace"))


def last_failure(store: Store, folder: str, location: str) -> str:
    """Return what `note_failure` has kept, which is empty after a success."""
    return (store.blobs.read(_key(folder, location, "failure")) or b"").decode(errors="replace")


def own_locations(store: Store, folder: str) -> list[str]:
    """List the followers that this user has made from this store in this place."""
    with suppress(*NO_FOLDER):
        return list(noted_locations(_own_notes(store), folder))
    return []


def noted_locations(blobs: Blobs, folder: str) -> dict[str, str]:
    """Map each follower's location to the key of its note. In a store, anybody may have written these."""
    return {note.location: key for key in note_keys(blobs, folder) if (note := find_manifest(_Note, blobs, key))}


def note_keys(blobs: Blobs, folder: str) -> list[str]:
    """List the notes of locations, without those of failures."""
    return [blob.key for blob in blobs.list(folder) if re.fullmatch(folder + r"[0-9a-f]{64}\.json", blob.key)]


def _key(folder: str, location: str, suffix: str) -> str:
    return f"{folder}{hashlib.sha256(_Note(location=location).encode()).hexdigest()}.{suffix}"


def _own_notes(store: Store) -> Blobs:
    return LocalBlobs(own_folder(store.blobs.location, store.head().store_id))


def _write_if_changed(blobs: Blobs, key: str, data: bytes) -> None:
    if (blobs.read(key) or b"") != data:
        blobs.write(key, data)
