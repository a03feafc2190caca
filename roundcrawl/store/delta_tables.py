"""The Delta tables that have been exported from a store, so that a purge can reach them.

Each is noted twice. The user's own note is outside of the store, so that a restore does not lose it and no sender of a
store can forge it. Only that note lets us open the table unasked. The note in the store tells everybody else.
"""

import hashlib
import logging
import re
from contextlib import suppress

from roundcrawl.errors import StoreError
from roundcrawl.store.approvals import NO_FOLDER, own_folder
from roundcrawl.store.backends.blobs import Blobs
from roundcrawl.store.backends.local import LocalBlobs
from roundcrawl.store.manifests import Manifest, decode
from roundcrawl.store.store import Store

_FOLDER = "delta-tables/"
_KEY = re.compile(_FOLDER + r"[0-9a-f]{64}\.json")
_log = logging.getLogger(__name__)


class _Note(Manifest):
    location: str


def note_table(store: Store, location: str) -> None:
    """Note the table before any text is written to it. A store that is read-only can be exported all the same."""
    note = _Note(location=location).encode()
    key = f"{_FOLDER}{hashlib.sha256(note).hexdigest()}.json"
    with suppress(StoreError, *NO_FOLDER):  # a purge then names the table, and asks the user to update it
        _write_once(_own_notes(store), key, note)
    try:
        _write_once(store.blobs, key, note)
    except StoreError as error:
        _log.warning("The store cannot note the table, so update it after others have run `purge`: %s", error)


def own_tables(store: Store) -> list[str]:
    """The tables that this user has exported from this store in this place."""
    with suppress(*NO_FOLDER):
        return list(_tables(_own_notes(store)))
    return []


def noted_tables(store: Store) -> dict[str, str]:
    """The tables that the store itself names, with the key of each note. Anybody may have written these."""
    return _tables(store.blobs)


def note_keys(blobs: Blobs) -> list[str]:
    return [blob.key for blob in blobs.list(_FOLDER) if _KEY.fullmatch(blob.key)]


def _own_notes(store: Store) -> Blobs:
    return LocalBlobs(own_folder(store.blobs.location, store.head().store_id))


def _write_once(blobs: Blobs, key: str, note: bytes) -> None:
    if blobs.read(key) != note:
        blobs.write(key, note)


def _tables(blobs: Blobs) -> dict[str, str]:
    notes = {key: data for key in note_keys(blobs) if (data := blobs.read(key)) is not None}
    return {decode(_Note, data, f"{blobs.location}/{key}").location: key for key, data in notes.items()}
