"""Keeps secret settings out of a resource's config, which Dagster shows in the UI and stores with runs.

The config gets a placeholder, and the value stays in this process. Every process that runs a step or a tick has loaded
the definitions itself, so it has the value too.
"""

import hashlib
from collections.abc import Iterable

from roundcrawl.settings import Settings
from roundcrawl.settings.sensitivity import Sensitivity, flags_of

_NOWHERE = "http://hidden.invalid/"  # valid for each secret setting, and this name never resolves
_HIDDEN: dict[str, str] = {}  # overrides by their placeholders


def hide_secrets(overrides: Iterable[str], location: str) -> list[str]:
    """The `key=value` overrides of the store at `location`, with a placeholder for each secret value."""
    store, shown = hashlib.sha256(location.encode(errors="replace")).hexdigest()[:8], []
    for override in overrides:
        key, _, value = (part.strip() for part in override.partition("="))
        if Sensitivity.SECRET in flags_of(Settings, key) and not value.startswith(_NOWHERE):
            placeholder = f"{key}={_NOWHERE}{store}"
            _HIDDEN[placeholder] = override
            shown.append(placeholder)
        else:
            shown.append(override)
    return shown


def reveal_secrets(overrides: Iterable[str]) -> list[str]:
    """Undo `hide_secrets`."""
    return [_HIDDEN.get(override, override) for override in overrides]
