"""Writes settings that were given in Python as the `key=value` overrides that --set takes."""

from collections.abc import Mapping
from typing import Any

import tomlkit
from pydantic_core import to_jsonable_python

from roundcrawl.errors import InputError


def as_overrides(settings: Mapping[str, Any] | None) -> list[str]:
    """Return an override for each setting. One whose value is None counts as not given."""
    if not isinstance(settings, Mapping | None):
        raise InputError(f"settings has to be a dict with the keys of crawl.toml, not {type(settings).__name__}")
    return [f"{key}={_as_toml(key, value)}" for key, value in (settings or {}).items() if value is not None]


def _as_toml(key: str, value: Any) -> str:
    holder = tomlkit.array()  # in which tables are written inline
    try:
        holder.append(to_jsonable_python(value))  # paths become strings, and tuples and sets lists
    except (TypeError, ValueError, RuntimeError):
        raise InputError(f"the setting {key} has a value that crawl.toml could not hold") from None
    return holder.as_string()[1:-1]
