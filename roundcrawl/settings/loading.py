"""Reads settings from a TOML file and `key=value` overrides."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import webencodings
from pydantic import ValidationError

from roundcrawl.errors import InputError
from roundcrawl.paths import expanded
from roundcrawl.settings.mistakes import SAVE_AS_UTF8, syntax_mistake, value_mistake
from roundcrawl.settings.model import Settings

DEFAULT_CONFIG = Path("crawl.toml")
PATH_KEYS = ("ca_file", "delta_table", "signing_key_file")  # a relative path in these depends on where it was written


def load_settings(config: str | Path | None = None, overrides: Iterable[str] = ()) -> Settings:
    """Settings from `config`, or from ./crawl.toml if there is one, with `overrides` on top."""
    path = settings_file(config)
    return settings_from(read_settings(path) if path else {}, overrides)


def settings_file(config: str | Path | None) -> Path | None:
    """Return the path of `config`, or else of ./crawl.toml if that exists."""
    path = expanded(config or DEFAULT_CONFIG)
    return path if config or path.exists() else None


def read_settings(path: Path) -> dict[str, Any]:
    """Read a settings file without validating it, and resolve its relative paths against its folder."""
    given = _read(path)
    for key in PATH_KEYS:
        if isinstance(given.get(key), str) and given[key] and "://" not in given[key]:
            given[key] = str(path.absolute().parent / expanded(given[key]))
    return given


def overridden_keys(overrides: Iterable[str]) -> set[str]:
    return {_override(override)[0].partition(".")[0] for override in overrides}


def settings_from(given: dict[str, Any], overrides: Iterable[str] = ()) -> Settings:
    """Validate `given` with the `key=value` overrides on top, or raise an InputError that names the mistake."""
    given = dict(given)
    for override in overrides:
        key, value = _override(override)
        table, dot, entry = key.partition(".")
        if dot and table == "site":
            raise InputError(f"--set cannot reach {key}: put it in a [[site]] table of the settings file")
        if dot and isinstance(given.setdefault(table, {}), dict):
            given[table] = given[table] | {entry: value}
        else:
            given[key] = value
    try:
        return Settings(**given)
    except ValidationError as error:
        raise InputError(value_mistake(error.errors()[0])) from None


def _read(path: Path) -> dict[str, Any]:
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")  # or what a byte order mark names
    except OSError as error:
        raise InputError(f"cannot read the settings file {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = len(f"{error.object[: error.start].decode(error.encoding)}.".splitlines())
        raise InputError(f"line {line} of {path} is not {error.encoding.upper()}: {SAVE_AS_UTF8}") from None
    text = "\n".join(text.splitlines())
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(syntax_mistake(path, text, error)) from None


def _override(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip() or ":" in key:
        start = re.split("[:@]", text)[0]  # the rest may be a password, or a webhook's token
        raise InputError(f"--set takes key=value, not {text if start == text else start + '…'!r}")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()  # the shell has taken the quotes off a string
