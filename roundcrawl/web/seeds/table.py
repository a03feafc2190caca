"""The layout of a seed list: its separator, its header, and the column with the seeds."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, takewhile

from roundcrawl.web.seeds.url import seed_url

_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 200
_MAX_COLUMNS = 200
_MAX_LINES_IN_A_ROW = 50
# A row that starts with a spreadsheet's error value is no comment. The fence of a pasted code block is one.
_COMMENT = re.compile(r"\s*+(?:#(?!N/A|NAME\?|[A-Z/0]{3,5}!)|//(?:\s|$)|```)").match
_IS_ONE_WORD = re.compile(r"\S++").fullmatch
_TRAILING_COMMENT = re.compile(r"\s#")
_LIST_MARK = re.compile(r"^(?:\d++[.)]?|[-*\u2022])\s++")
_EXCEL_SEPARATOR = re.compile(r'"?sep=([^"\s]|\t)"?\s*', re.IGNORECASE).fullmatch
_SEED_COLUMN_NAME = re.compile(
    r"(?:[^\W\d]{1,20}[ _-])?(?:ur[li]|seed|domain|host|(?:web ?)?site|link|origin|address|homepage)(?:[ _-]?name)?s?",
    re.IGNORECASE,
).fullmatch


@dataclass(slots=True)
class Row:
    line_number: int
    cells: list[str]
    lines: list[str]


@dataclass(frozen=True)
class Layout:
    separator: str | None
    """None for a plain list."""
    header_line: int
    """The number of the last line of title and header, or 0."""
    column: int | None
    """None where every cell is a seed."""


def read_rows(lines: Iterable[str], separator: str | None) -> Iterator[Row]:
    """The rows that are neither blank nor comments."""
    lines, ahead, taken = iter(lines), deque[str](), 0
    while (line := ahead.popleft() if ahead else next(lines, None)) is not None:
        line_number = taken = taken + 1
        own = [line]
        if _COMMENT(line) and not _is_header_with_rank_column(line, separator):
            continue
        if separator is None:
            cells = [line if _IS_ONE_WORD(line) else _without_remarks(line)]
        elif '"' in line:
            ahead.extend(islice(lines, _MAX_LINES_IN_A_ROW - len(ahead)))
            cells, line_count = _quoted_row(line, ahead, separator)
            own += (ahead.popleft() for _ in range(line_count - 1))
            taken += line_count - 1
        else:
            cells = line.split(separator)
        cells = list(map(str.strip, cells))
        if any(cells) and not (line_number == 1 and _EXCEL_SEPARATOR(line)):
            yield Row(line_number, cells, own)


def cell_url(cell: str, separator: str | None) -> str | None:
    """Read a cell as a seed URL. Spaces are allowed only in a table, since in a plain list they start a remark."""
    if separator and " " in cell and cell.count("://") == 1:
        cell = cell.replace(" ", "%20")
    return seed_url(cell)


def find_layout(lines: list[str]) -> Layout:
    """Work out the layout of a list from its first lines."""
    declared = _EXCEL_SEPARATOR(lines[0])
    separator = declared[1] if declared else _find_separator(lines)
    rows = _sample(lines, separator)
    seeds = [(at, cell) for row in rows for at, cell in enumerate(row.cells) if cell_url(cell, separator)]
    above = list(takewhile(lambda row: not any(cell_url(cell, separator) for cell in row.cells), rows))
    counts = Counter(at for at, _ in seeds)
    full_urls = Counter(at for at, cell in seeds if "://" in cell)
    header = _find_header(above, rows[len(above) :], set(counts))
    # Beside full URLs, what looks like a host is more likely a name, such as "Node.js".
    alike = len(rows) == 1 or full_urls.total() in (0, len(seeds))
    if header is None and alike and len(seeds) == sum(bool(cell) for row in rows for cell in row.cells):
        return Layout(separator, 0, None)
    named = _named_columns(header) if header else set()
    column = max(counts or named, key=lambda at: (at in named, full_urls[at], counts[at], -at), default=0)
    return Layout(separator, header.line_number if header else 0, column)


def doubtful_separator(lines: list[str], layout: Layout) -> str | None:
    """Return a separator that every line of a plain list has equally often, which suggests a table."""
    if layout.separator or layout.header_line:
        return None
    cells = [row.cells[0] for row in _sample(lines, None)]
    for separator in _SEPARATORS:
        counts = {cell.count(separator) for cell in cells}
        if len(cells) > 1 and len(counts) == 1 and counts != {0}:
            return separator
    return None


def _sample(lines: list[str], separator: str | None) -> list[Row]:
    rows = islice(read_rows(lines, separator), _SAMPLE_ROWS)
    return [Row(row.line_number, row.cells[:_MAX_COLUMNS], row.lines) for row in rows]


def _find_separator(lines: list[str]) -> str | None:
    """Pick the separator that splits most rows with a seed. URLs have commas too, so a split URL is no evidence."""
    best, best_score = None, (0, 0)
    for separator in _SEPARATORS:
        rows = _sample(lines, separator)
        split = [row for row in rows if len(row.cells) > 1]
        if all(_is_one_url(row) for row in split):
            continue
        seeded = [row for row in rows if any(cell_url(cell, separator) for cell in row.cells)]
        widths = Counter(len(row.cells) for row in seeded if len(row.cells) > 1)
        has_header = any(_named_columns(row) for row in split)
        score = (has_header + widths.total(), max(widths.values(), default=0))
        is_one_url_each = all(_is_one_url(row) for row in seeded)
        if 2 * score[0] > len(seeded) and (has_header or not is_one_url_each) and score > best_score:
            best, best_score = separator, score
    return best


def _is_one_url(row: Row) -> bool:
    """Whether the line reads better whole than as these cells."""
    line = _TRAILING_COMMENT.split(row.lines[0], maxsplit=1)[0]
    starts_another = any(cell.lower().startswith(("http://", "https://")) for cell in row.cells[1:])
    return bool(seed_url(line) and row.cells[-1] and not starts_another)


def _find_header(above: list[Row], data: list[Row], seed_columns: set[int]) -> Row | None:
    """The row that names a column of seeds, or else one of words that is as wide as the table."""
    for row in reversed(above):
        named = _named_columns(row)
        if named & seed_columns or (named and not data):
            return row
    width = sum(map(bool, data[0].cells)) if data else 0
    wide = (row for row in above if sum(map(bool, row.cells)) >= width > 1)
    return next((row for row in wide if not any(cell[:1].isdigit() for cell in row.cells)), None)


def _named_columns(row: Row) -> set[int]:
    return {at for at, cell in enumerate(row.cells) if _SEED_COLUMN_NAME(cell.strip('"'))}


def _is_header_with_rank_column(line: str, separator: str | None) -> bool:
    return separator is not None and line.startswith("#" + separator) and "." not in line


def _without_remarks(line: str) -> str:
    return _LIST_MARK.sub("", _TRAILING_COMMENT.split(line.strip(), maxsplit=1)[0])


def _quoted_row(line: str, following: Iterable[str], separator: str) -> tuple[list[str], int]:
    """Parse the row that starts at `line`, and count its lines. An unclosed quote spoils only its own line."""
    lines = (each + "\n" for each in chain([line], following))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return line.split(separator), 1
