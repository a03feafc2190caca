"""Puts what is wrong with a setting into words that name the cause, and the way to mend it."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from roundcrawl.settings.model import Settings, Site
from roundcrawl.settings.sensitivity import Sensitivity, flags_of

SAVE_AS_UTF8 = "save the file as UTF-8"
_NO_COMMA = "write a number with a decimal point, and with no separator of thousands"
# Tried in this order on the line that TOML refuses.
_SYNTAX_CAUSES = (
    (r"^\s*```", "delete the ``` lines, which are Markdown"),
    (r"^\s*[\w.-]+\s*:", "write each setting as key = value"),
    (r"=\s*[-+]?\d+,\d+\s*(#|$)", _NO_COMMA),
    (r"=\s*(True|False|TRUE|FALSE)\b", "write true and false in small letters"),
    (r'"[^"]*\\[^"\\btnfr]', "a backslash needs 'single quotes' around its text"),
    (r"^\s*[\w.-]+\s*=\s*\[?\s*(?!true\b|false\b)[^\W\d]", 'text needs "quotes" around it'),
)


def syntax_mistake(path: Path, text: str, error: tomllib.TOMLDecodeError) -> str:
    """Explain a TOML syntax error. The line itself is not shown, since it may contain a password."""
    lines = text.split("\n")
    place = re.search(r"line (\d+), column (\d+)", str(error))
    number, column = map(int, place.groups()) if place else (len(lines), len(lines[-1]) + 1)
    line = lines[number - 1]
    if "\0" in line:
        return f"line {number} of {path} is not UTF-8, as it holds zero bytes: {SAVE_AS_UTF8}"
    causes = (cause for pattern, cause in _SYNTAX_CAUSES if re.search(pattern, line))
    cause = _lookalike(line[column - 1 : column]) or next(causes, None)
    return f"{path} is not valid TOML: {error}" + (f": {cause}" if cause else "")


def value_mistake(error: Mapping[str, Any]) -> str:
    """Explain one of pydantic's validation errors in terms of the settings file."""
    path = [part for part in error["loc"] if part != "[key]"]
    name = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
    if error["type"] == "extra_forbidden":
        return f"unknown setting {name!r}{_where_it_belongs(path)}"
    value = error["input"]
    problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if name == "site" and isinstance(value, dict):
        problem = "write [[site]], with two brackets"
    elif isinstance(value, str):
        problem = _text_mistake(error["type"], value) or problem
    shown = "" if isinstance(value, dict) or Sensitivity.SECRET in flags_of(Settings, name) else f" = {value!r}"
    return f"bad setting {name}{shown}: {problem}" if name else f"bad setting: {problem}"


def _where_it_belongs(path: list[Any]) -> str:
    key, in_site = path[-1], len(path) > 1
    if len(path) > 3:  # in a table within a [[site]]
        return ""
    if in_site and key in Settings.model_fields:
        return f": {key} belongs above the first [[site]]"
    if not in_site and key in Site.model_fields:
        return ": it belongs in a [[site]] table"
    close = difflib.get_close_matches(key.lower(), (Site if in_site else Settings).model_fields, 1)
    return f"; did you mean {close[0]!r}?" if close else ""


def _text_mistake(kind: str, text: str) -> str | None:
    if kind in ("int_type", "float_type") and re.fullmatch(r"\s*[-+]?[\d_]*\.?\d+\s*", text):
        return f"a number in quotes is text: write {text.strip()} without them"
    if kind in ("int_type", "float_type") and re.fullmatch(r"\d+,\d+", text):
        return _NO_COMMA
    if kind == "bool_type" and text.lower() in ("true", "false"):
        return f"write {text.lower()} in small letters, and without quotes"
    if kind == "list_type":
        return f"should be a list, such as {[part.strip(' []') for part in text.split(',')]}"
    return next(filter(None, map(_lookalike, text)), None)


def _lookalike(character: str) -> str | None:
    """Name the fix for a typographic space, quote or hyphen, or an invisible character, as pasted text has them."""
    if character.isascii():
        return None
    kind = unicodedata.category(character)
    mends = {"Zs": "type an ordinary space in its place, or none", "Cf": "delete it", "Pd": "type - in its place"}
    mend = 'type a straight " in its place' if kind in ("Pi", "Pf") or character == "\u201e" else mends.get(kind)
    return mend and f"it holds a {unicodedata.name(character).lower()} (U+{ord(character):04X}): {mend}"
