"""Tells a table of data from one that only lays the page out, and finds each cell's row and column."""

from collections.abc import Container, Iterator, Sequence
from itertools import groupby

from turbohtml import Element

from roundcrawl.extract.blocks.outline import HEADING_LEVELS, Outline, read_count

_MOST_COLUMNS, _MOST_HEADER_ROWS = 100, 4
_MOST_BLOCKS_IN_CELL = 8
_LONGEST_CELL = 1000


def is_data_table(outline: Outline, number: int) -> bool:
    """Whether box `number` can be a Markdown table. A row is one line, which rules out code and headings."""
    boxes, table = outline.boxes, outline.boxes[number]
    if table.element.attr("role") in ("presentation", "none"):
        return False
    is_nesting = table.element.select_one("table") is not None
    if is_nesting and not _is_grid(table.element):
        return False
    has_header = not is_nesting and table.element.select_one("th") is not None  # which excuses large cells
    for block in outline.blocks[table.start : table.end]:
        tag = outline.tag_of(block)
        if (tag == "pre" and ("\n" in block.text or not has_header)) or (tag in HEADING_LEVELS and not has_header):
            return False
    filled = 0
    for box in (boxes[inner] for inner in range(number + 1, len(boxes))):
        if box.parent < number:
            break
        if box.tag in ("td", "th") and box.end > box.start:
            filled += 1
            blocks = outline.blocks[box.start : box.end]
            is_large = len(blocks) > _MOST_BLOCKS_IN_CELL or sum(len(block.text) for block in blocks) > _LONGEST_CELL
            if is_large and not has_header:
                return False
    return filled > 1 and (has_header or any(len(row) > 1 for row in cells_by_column(table.element)))


def cells_by_column(table: Element) -> Iterator[dict[int, Element]]:
    """For each row, its cells by the column that they start in. A cell that spans rows is in the first of them."""
    inner = set(table.select(":scope table :is(tr, td, th)")) if table.select_one("table") else set()
    rows = (row for row in table.iter_elements("tr") if row not in inner)
    groups = [(section, list(group)) for section, group in groupby(rows, _section_of)]
    # HTML 4 has the foot before the body, and a browser shows it last.
    for _, group in sorted(groups, key=lambda group: group[0].tag == "tfoot"):
        yield from _place_cells(group, inner)


def _place_cells(rows: Sequence[Element], inner: Container[Element]) -> Iterator[dict[int, Element]]:
    """Place the cells of one group of rows, except the `inner` ones. No span reaches beyond it (CSS 2, 17.5)."""
    busy_until: dict[int, int] = {}
    for number, row in enumerate(rows):
        cells, column = {}, 0
        for cell in row.iter_elements(("td", "th")):
            if cell in inner:
                continue
            while busy_until.get(column, 0) > number:
                column += 1
            cells[column] = cell
            width, height = _width(cell), read_count(cell, "rowspan", 1) or len(rows)
            width = max(1, min(width, _MOST_COLUMNS - column))
            if height > 1 and column < _MOST_COLUMNS:
                busy_until.update(dict.fromkeys(range(column, column + width), number + height))
            column += width
        yield cells


def count_header_rows(rows: Sequence[dict[int, Element]]) -> int:
    """Return how many rows make the header: more than one where cells of the first head groups of columns."""
    count = 1
    while count < min(len(rows) - 1, _MOST_HEADER_ROWS) and 1 < len(rows[count]) <= _MOST_COLUMNS:
        above, cells = rows[count - 1].values(), [*rows[count - 1].values(), *rows[count].values()]
        is_header = all(cell.tag == "th" or _is_in_head(cell) or not cell.text.strip() for cell in cells)
        if (
            not is_header
            or len(above) > _MOST_COLUMNS
            or not any(_width(cell) > 1 or _is_in_head(cell) for cell in above)
        ):
            break
        count += 1
    return count


def cells_above(header: Sequence[dict[int, Element]], column: int) -> list[Element]:
    """Return the cells of these rows that span a column."""
    return [cell for row in header for at, cell in row.items() if at <= column < at + _width(cell)]


def _width(cell: Element) -> int:
    return read_count(cell, "colspan", 1) or 1


def _is_in_head(cell: Element) -> bool:
    return _section_of(cell).tag == "thead"


def _section_of(element: Element) -> Element:
    return element.closest("thead, tbody, tfoot, table") or element


def _is_grid(table: Element) -> bool:
    """Whether a table with tables in it has a header or even rows, unlike one that lays out a page."""
    if table.select_one(":scope table table"):
        return False
    rows = [row for row in cells_by_column(table) if row]
    if len(rows) < 2 or len(rows[0]) < 2:
        return False
    is_even = len(set(map(len, rows))) == 1 and 2 * len(table.select("table")) < len(rows)
    return is_even or any(cell.tag == "th" for cell in rows[0].values())
