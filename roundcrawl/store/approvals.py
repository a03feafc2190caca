"""Which recorded network settings, and which seeds on private networks, this user has given for a store.

They decide which machines a crawl may reach, and a store can come from anywhere. So the proof that the user gave them
is kept outside of it: an empty file in the user's own folder, named after the store's place, its id and the value.
Nothing that a sender puts into a store can make one.
"""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from roundcrawl.errors import InputError
from roundcrawl.policy.addresses import AddressGuard, is_on_private_network
from roundcrawl.settings import Settings
from roundcrawl.settings.record import RecalledSettings
from roundcrawl.web.urls import host_of, origin_of, port_of

_KEYS = ("allow_networks", "dns_servers")
NO_FOLDER = (OSError, RuntimeError)  # a container's user may have no home; the next crawl then asks again


def approve(location: str, store_id: str, settings: Settings) -> None:
    """Note that the user has given these settings, apart from those that only the store vouches for."""
    skipped = settings.unapproved if isinstance(settings, RecalledSettings) else []
    for key in _KEYS:
        if (value := getattr(settings, key)) and key not in skipped:
            _add_proof(location, store_id, key, value)


def unapproved_keys(location: str, store_id: str, settings: Settings) -> list[str]:
    """The network settings that this user has never given for this store in this place."""
    return [
        key for key in _KEYS if (value := getattr(settings, key)) and not _has_proof(location, store_id, key, value)
    ]


def approve_seeds(location: str, store_id: str, urls: Iterable[str]) -> None:
    """Note that the user has typed these seeds."""
    for url in urls:
        if is_on_private_network(host_of(url)):
            _add_proof(location, store_id, "seed", [origin_of(url)])


def require_approved_seeds(location: str, store_id: str, settings: Settings, urls: Iterable[str]) -> None:
    """Stop before a seed that someone else has typed opens a machine of this user's network."""
    allowed = AddressGuard(settings.allow_networks, ())
    for url in urls:
        host = host_of(url)
        needs_proof = is_on_private_network(host) and not allowed.allows(host.strip("[]"), host, port_of(url))
        if needs_proof and not _has_proof(location, store_id, "seed", [origin_of(url)]):
            raise InputError(
                f"this store has the seed {url}, a private address that you have not given for it: "
                "seed it again, add it to allow_networks, or unseed it"
            )


def state_folder() -> Path:
    """Where roundcrawl keeps what belongs to this user, and not to a store."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "roundcrawl"


def own_folder(location: str, store_id: str) -> Path:
    """Where this user keeps what they have given for this store in this place."""
    return state_folder() / "approved" / _digest(os.getuid(), location, store_id)


def _add_proof(location: str, store_id: str, key: str, value: list[str]) -> None:
    with suppress(*NO_FOLDER):
        folder = own_folder(location, store_id)
        folder.mkdir(0o700, parents=True, exist_ok=True)
        (folder / _digest(key, value)).touch()


def _has_proof(location: str, store_id: str, key: str, value: list[str]) -> bool:
    with suppress(*NO_FOLDER):
        return (own_folder(location, store_id) / _digest(key, value)).exists()
    return False


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
