"""Writes the cells of a spreadsheet or a CSV file as tables."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, zip_longest

from roundcrawl.extract.markdown import as_paragraphs, escape, table_markdown
from roundcrawl.extract.parts import Part, PartKind

_Row = Sequence[str]


def read_grid(rows: Iterable[_Row]) -> Iterator[Part]:
    """Yield each table without its empty rows and columns. The titles above its header are paragraphs."""
    for run in _split_tables([" ".join(cell.split()) for cell in row] for row in rows):
        header = next((number for number, row in enumerate(run) if _count_filled(row) > 1), 0)
        for title in map("".join, run[:header]):
            yield Part(title, as_paragraphs(title))
        yield _table(run[header:])


def _split_tables(rows: Iterable[_Row]) -> Iterator[list[_Row]]:
    """Empty rows may be only spacers. They end a table if figures stand above them, and a header below."""
    table: list[_Row] = []
    for is_filled, group in groupby(rows, any):
        if not is_filled:
            continue
        run = list(group)
        header = next((row for row in run if _count_filled(row) > 1), None)
        if table and header and _has_figure(table[-1]) and not _has_figure(header):
            yield table
            table = []
        table += run
    if table:
        yield table


def _count_filled(row: _Row) -> int:
    return len(row) - row.count("")


def _has_figure(row: _Row) -> bool:
    return any(any(map(str.isdigit, cell)) and not any(map(str.isalpha, cell)) for cell in row)


def _table(rows: Sequence[_Row]) -> Part:
    columns = [column for column in zip_longest(*rows, fillvalue="") if any(column)]
    rows = list(zip(*columns, strict=True))
    markdown = table_markdown((map(escape, row) for row in rows), len(columns))
    return Part("\n".join("\t".join(row).rstrip() for row in rows), markdown, PartKind.TABLE)
