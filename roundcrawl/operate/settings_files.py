"""Tells whether a ./crawl.toml that nobody named belongs to a store, or only lies in the current folder."""

import hashlib
import os
from pathlib import Path
from typing import Any

from roundcrawl.settings.loading import settings_from
from roundcrawl.settings.loosening import loosens
from roundcrawl.settings.record import SettingsRecord


def path_hashes(file: Path, location: str) -> list[str]:
    """Hash the file's absolute path, and its path from a local store, which stays the same when both are moved."""
    path = file.parent.resolve() / file.name
    paths = [path] if "://" in location else [path, Path(os.path.relpath(path, location))]
    return [hashlib.sha256(os.fsencode(each)).hexdigest()[:16] for each in paths]


def is_own_file(file: Path, given: dict[str, Any], location: str, record: SettingsRecord | None) -> bool:
    """Whether the file, with the contents `given`, belongs to the store.

    A store that has had no file adopts one that lies beside it and loosens nothing.
    """
    if record and record.file:
        return not set(record.file.places).isdisjoint(path_hashes(file, location))
    if "://" in location or file.parent.resolve() not in (Path(location), Path(location).parent):
        return False
    if record is None:  # format 1 has recorded nothing to compare the file with
        return True
    settings = settings_from(given)
    withheld = SettingsRecord.of(settings).withheld
    drops_a_need = any(each.is_needed and each not in withheld for each in record.withheld)
    return not drops_a_need and not loosens(settings_from(record.values), settings)
