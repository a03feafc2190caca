"""Which recorded network settings this user has given for a store.

`allow_networks` and `dns_servers` decide which machines a crawl may reach, and a store can come from anywhere. So the
proof that the user gave them is kept outside of it: an empty file in the user's own folder, named after the store's
place, its id and the value. Nothing that a sender puts into a store can make one.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from roundcrawl.settings import Settings
from roundcrawl.settings.record import RecalledSettings

_KEYS = ("allow_networks", "dns_servers")
NO_FOLDER = (OSError, RuntimeError)  # a container's user may have no home; the next crawl then asks again


def approve(location: str, store_id: str, settings: Settings) -> None:
    """Note that the user has given these settings, apart from those that only the store vouches for."""
    skipped = settings.unapproved if isinstance(settings, RecalledSettings) else []
    for key in _KEYS:
        if (value := getattr(settings, key)) and key not in skipped:
            with suppress(*NO_FOLDER):
                proof = _proof(location, store_id, key, value)
                proof.parent.mkdir(0o700, parents=True, exist_ok=True)
                proof.touch()


def unapproved_keys(location: str, store_id: str, settings: Settings) -> list[str]:
    """The network settings that this user has never given for this store in this place."""

    def is_approved(key: str) -> bool:
        with suppress(*NO_FOLDER):
            return _proof(location, store_id, key, getattr(settings, key)).exists()
        return False

    return [key for key in _KEYS if getattr(settings, key) and not is_approved(key)]


def state_folder() -> Path:
    """Where roundcrawl keeps what belongs to this user, and not to a store."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "roundcrawl"


def own_folder(location: str, store_id: str) -> Path:
    """Where this user keeps what they have given for this store in this place."""
    return state_folder() / "approved" / _digest(os.getuid(), location, store_id)


def _proof(location: str, store_id: str, key: str, value: list[str]) -> Path:
    return own_folder(location, store_id) / _digest(key, value)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
