"""Rows on stdout, as a table, CSV or JSON Lines. Text stays text: no terminal obeys it, and no spreadsheet runs it."""

import base64
import csv
import json
import math
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain, count, islice
from typing import Any

from roundcrawl.model.wording import printable

Rows = Iterable[Sequence[Any]]

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_OBEYED_BY_TERMINALS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_LEFT_RAW_BY_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_MEASURED_ROWS = 1000
_WIDEST_PADDED = 120
_NARROWEST_CUT = 12


def to_json(value: Any) -> str:
    """Return `value` as one line of JSON, with every character that a terminal would obey escaped."""
    text = json.dumps(_plain(value), ensure_ascii=False)
    return _LEFT_RAW_BY_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def with_json_parsed(rows: Rows, types: Sequence[Any]) -> Rows:
    """Parse the values of the DuckDB type JSON, which come as text. `types` are those of the columns."""
    json_types = [each if "JSON" in str(each) else None for each in types]
    return (list(map(_parse_json, row, json_types)) for row in rows)


def write_jsonl(names: Sequence[str], rows: Rows) -> None:
    """Print one JSON object for each row. A repeated column name gets a number."""
    keys: list[str] = []
    for name in names:
        numbered = (f"{name}_{number}" for number in count(1))
        keys.append(next(key for key in numbered if key not in (*names, *keys)) if name in keys else name)
    for row in rows:
        print(to_json(dict(zip(keys, row, strict=True))))


def write_csv(names: Sequence[str], rows: Rows, *, raw: bool) -> None:
    """Print CSV. Unless `raw`, formulas are defused, and control characters are spelled out."""
    on_terminal = sys.stdout.isatty()

    def cell(value: Any) -> str:
        text = _text(value)
        if raw or _is_number(value):
            return text
        text = f"'{text}" if _FORMULA.match(text) else text
        return printable(text) if on_terminal else _OBEYED_BY_TERMINALS.sub(lambda found: printable(found[0]), text)

    # Quoted, or a spreadsheet that splits at semicolons could find a formula in the middle of a cell.
    writer = csv.writer(sys.stdout, lineterminator="\n")
    quoting_writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in chain([names], rows):
        cells = list(map(cell, row))
        (quoting_writer if any(re.search("[;\t\r]", text) for text in cells) else writer).writerow(cells)


def write_table(names: Sequence[str], rows: Rows) -> None:
    """On a terminal, long cells are cut to fit. Elsewhere nothing is.

    Rich's Table holds every row until the end and cuts numbers too, so only its measure of text is used.
    """
    from rich.cells import cell_len, set_cell_size

    rows = iter(rows)
    first = list(islice(rows, _MEASURED_ROWS))
    columns = list(zip(names, *first, strict=True))
    widths = [min(max(cell_len(_shown(value)) for value in column), _WIDEST_PADDED) for column in columns]
    is_numeric = [any(map(_is_number, column)) for column in columns]
    cuts = sys.stdout.isatty()
    room = shutil.get_terminal_size().columns - 2 * (len(names) - 1)
    while cuts and sum(widths) > room and max(widths) > _NARROWEST_CUT:
        widths[widths.index(max(widths))] -= 1
    for row in chain([names, ["-" * width for width in widths]], first, rows):
        cells = []
        for value, width, right in zip(row, widths, is_numeric, strict=True):
            text = _shown(value)
            if cuts and not _is_number(value) and cell_len(text[: 2 * width]) > width:
                text = set_cell_size(text[: 2 * width], width - 1) + "…"
            padding = " " * (width - cell_len(text))
            cells.append(padding + text if right else text + padding)
        print("  ".join(cells).rstrip().encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))


def _parse_json(value: Any, sql_type: Any) -> Any:
    match value, sql_type and sql_type.id:
        case str(), _ if str(sql_type) == "JSON":
            with suppress(ValueError):  # DuckDB lets some faults pass, such as a comma at the end of a list
                return json.loads(value)
        case list() | tuple(), "list" | "array":
            return [_parse_json(each, sql_type.children[0][1]) for each in value]
        case dict(), "struct":
            return {name: _parse_json(value[name], child) for name, child in sql_type.children}
        case dict(), "map":
            return {key: _parse_json(each, sql_type.children[1][1]) for key, each in value.items()}
    return value


def _plain(value: Any) -> Any:
    match value:
        case float() if not math.isfinite(value):
            return None
        case None | bool() | int() | float() | str():
            return value
        case Decimal():
            return int(value) if value == int(value) else float(value)
        case bytes():
            return base64.b64encode(value).decode()
        case date() | time():
            return value.isoformat()
        case dict():
            return {str(key): _plain(each) for key, each in value.items()}
        case list() | tuple():
            return list(map(_plain, value))
    return str(value)


def _text(value: Any) -> str:
    if _is_number(value):
        return str(value)
    plain = _plain(value)
    return "" if plain is None else plain if isinstance(plain, str) else to_json(plain)


def _shown(value: Any) -> str:
    return f"{value:%Y-%m-%d %H:%M:%S}" if isinstance(value, datetime) else printable(_text(value))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)
