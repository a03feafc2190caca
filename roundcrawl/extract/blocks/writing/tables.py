"""Tells a table of data from one that only lays the page out, and finds each cell's row and column."""

from collections.abc import Iterator

from turbohtml import Element

from roundcrawl.extract.blocks.outline import HEADING_LEVELS, Outline

_MOST_COLUMNS = 100
_MOST_BLOCKS_IN_CELL = 8
_LONGEST_CELL = 1000


def is_data_table(outline: Outline, number: int) -> bool:
    """Whether box `number` can be a Markdown table. A row is one line, which rules out code, headings and tables."""
    boxes, table = outline.boxes, outline.boxes[number]
    if table.element.attr("role") in ("presentation", "none") or table.element.select_one("table"):
        return False
    has_header = table.element.select_one("th") is not None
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
    busy_until: dict[int, int] = {}
    for number, row in enumerate(table.iter_elements("tr")):
        cells, column = {}, 0
        for cell in row.iter_elements(("td", "th")):
            while busy_until.get(column, 0) > number:
                column += 1
            cells[column] = cell
            width, height = _span(cell, "colspan"), _span(cell, "rowspan")
            width = max(1, min(width, _MOST_COLUMNS - column))
            if height > 1 and column < _MOST_COLUMNS:
                busy_until.update(dict.fromkeys(range(column, column + width), number + height))
            column += width
        yield cells


def _span(cell: Element, name: str) -> int:
    value = (cell.attr(name) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 6 else 1
