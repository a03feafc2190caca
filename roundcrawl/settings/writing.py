"""Writes settings as TOML: a file that gives the same crawl, or the `key=value` overrides that --set takes."""

from collections.abc import Iterable, Mapping
from typing import Any

import tomlkit
from pydantic_core import to_jsonable_python

from roundcrawl.errors import InputError
from roundcrawl.settings.model import Settings
from roundcrawl.settings.sensitivity import Sensitivity, flags_of


def as_toml(settings: Settings, notes: Iterable[str] = ()) -> str:
    """Write every top-level key that has a value, and each [[site]] table as it was given, without secrets."""
    values = settings.model_dump(mode="json", exclude_none=True, exclude={"site"})
    if "delay_seconds" not in settings.model_fields_set:  # once it is written out, it would lower a higher floor
        values["delay_seconds"] = max(settings.delay_seconds, settings.min_delay_seconds)
    secrets = [key for key in values if Sensitivity.SECRET in flags_of(Settings, key)]
    document = tomlkit.document()
    for note in (*notes, *(f"{key} is set, and is not shown since it may hold a secret." for key in secrets)):
        document.add(tomlkit.comment(note))
    document.update({key: _inline(value) for key, value in values.items() if key not in secrets})
    if settings.site:
        sites = (site.model_dump(mode="json", exclude_unset=True, exclude_none=True) for site in settings.site)
        document["site"] = [{key: _inline(value) for key, value in site.items()} for site in sites]
    return tomlkit.dumps(document)


def as_overrides(settings: Mapping[str, Any] | None) -> list[str]:
    """Return an override for each setting. One whose value is None counts as not given."""
    if not isinstance(settings, Mapping | None):
        raise InputError(f"settings has to be a dict with the keys of crawl.toml, not {type(settings).__name__}")
    return [f"{key}={_one_value(key, value)}" for key, value in (settings or {}).items() if value is not None]


def _one_value(key: str, value: Any) -> str:
    holder = tomlkit.array()  # in which tables are written inline
    try:
        holder.append(to_jsonable_python(value))  # paths become strings, and tuples and sets lists
    except (TypeError, ValueError, RuntimeError):
        raise InputError(f"the setting {key} has a value that crawl.toml could not hold") from None
    return holder.as_string()[1:-1]


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(each) for key, each in value.items()})
        return table
    return int(value) if isinstance(value, float) and value.is_integer() else value
