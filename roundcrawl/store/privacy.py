"""Keeps what was crawled with credentials from the other users of a machine: the store, its backups and its exports.

A store stays private once it has been, since its archive outlives the setting. On S3, the bucket's policy decides.
"""

import stat
from pathlib import Path

from roundcrawl.settings.model import Site
from roundcrawl.settings.sensitivity import Sensitivity, flags_of
from roundcrawl.store.backends.blobs import SCRATCH
from roundcrawl.store.backends.local import LocalBlobs, reporting_os_errors
from roundcrawl.store.file_lists import LISTS
from roundcrawl.store.store import COMMITS, DATA, INBOX, RETIRED, ROUNDS, Store

_MARKER = "roundcrawl-private"
_FOLDERS = (COMMITS, DATA, INBOX, LISTS, RETIRED, ROUNDS, SCRATCH)


def uses_credentials(store: Store) -> bool:
    """Whether the settings in force have a login or a secret header."""
    return any(site.login or site.headers_from_env for site in store.settings.site)


def is_private(store: Store) -> bool:
    """Whether the store is, or ever was, crawled with credentials."""
    head = store.head_if_any()
    withheld = head.settings.withheld if head and head.settings else []
    has_recorded_some = any(Sensitivity.FROM_ENVIRONMENT in flags_of(Site, setting.key) for setting in withheld)
    return uses_credentials(store) or has_recorded_some or store.blobs.read(_MARKER) is not None


def make_private(store: Store) -> None:
    """Close the store's own folders. The folder around them is closed only if it is new, as it may be the user's."""
    if isinstance(store.blobs, LocalBlobs):
        root = Path(store.blobs.location)
        for folder in (root / name for name in _FOLDERS):
            with reporting_os_errors("keep other users out of", folder):
                root.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
                folder.mkdir(stat.S_IRWXU, exist_ok=True)
                close_to_others(folder)
    if store.blobs.read(_MARKER) is None:
        store.blobs.write(_MARKER, b"This store has been crawled with credentials.\n")


def create_output(store: Store, path: Path) -> None:
    """Create the file that an export of the store will be written to, so that it is never more open than the store."""
    if is_private(store):
        path.touch(stat.S_IRUSR | stat.S_IWUSR)
        if path.is_file():  # and not a device, such as /dev/stdout
            close_to_others(path)


def close_to_others(path: Path) -> None:
    """Leave a path that is open to everybody to its owner alone. One that was shared with a group only stays so."""
    mode = path.stat().st_mode
    if mode & stat.S_IRWXO:
        path.chmod(mode & stat.S_IRWXU)
