"""Reads settings from a TOML file and `key=value` overrides."""

import codecs
import difflib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from roundcrawl.errors import InputError
from roundcrawl.settings.model import Settings, Site

DEFAULT_CONFIG = Path("crawl.toml")
_MAY_HOLD_SECRETS = ("proxy", "alert_webhook")


def load_settings(config: str | Path | None = None, overrides: Iterable[str] = ()) -> Settings:
    """Settings from `config`, or from ./crawl.toml if there is one, with `overrides` on top."""
    path = Path(config or DEFAULT_CONFIG).expanduser()
    given = _read(path) if config or path.exists() else {}
    if isinstance(given.get("ca_file"), str):
        given["ca_file"] = str(path.absolute().parent / Path(given["ca_file"]).expanduser())
    for override in overrides:
        key, value = _override(override)
        table, dot, entry = key.partition(".")
        if dot and isinstance(given.setdefault(table, {}), dict):
            given[table][entry] = value
        else:
            given[key] = value
    try:
        return Settings(**given)
    except ValidationError as error:
        raise InputError(_describe(error.errors()[0])) from None


def _read(path: Path) -> dict[str, Any]:
    try:
        data = path.read_bytes()
        is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return tomllib.loads("\n".join(data.decode("utf-16" if is_utf16 else "utf-8-sig").splitlines()))
    except OSError as error:
        raise InputError(f"cannot read the settings file {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} of {path} is not UTF-8: save the file as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def _override(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set takes key=value, not {text!r}")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()  # the shell has taken the quotes off a string


def _describe(error: Mapping[str, Any]) -> str:
    path = [part for part in error["loc"] if part != "[key]"]
    name = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
    if error["type"] == "extra_forbidden":
        in_site = len(path) > 1
        if in_site and path[-1] in Settings.model_fields:
            return f"unknown setting {name!r}: {path[-1]} belongs above the first [[site]]"
        if not in_site and path[-1] in Site.model_fields:
            return f"unknown setting {name!r}: it belongs in a [[site]] table"
        close = difflib.get_close_matches(path[-1], (Site if in_site else Settings).model_fields, 1)
        return f"unknown setting {name!r}" + (f"; did you mean {close[0]!r}?" if close else "")
    problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if name == "site" and isinstance(error["input"], dict):
        problem = "write [[site]], with two brackets"
    shown = "" if isinstance(error["input"], dict) or name in _MAY_HOLD_SECRETS else f" = {error['input']!r}"
    return f"bad setting {name}{shown}: {problem}" if name else f"bad setting: {problem}"
