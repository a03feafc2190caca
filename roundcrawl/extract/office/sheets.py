"""Reads a workbook, with a section for each sheet that is not hidden."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress

import anydoc
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from roundcrawl.extract.grid import read_grid
from roundcrawl.extract.markdown import heading_part
from roundcrawl.extract.parts import Part


def read_sheets(body: bytes, file_format: anydoc.Format) -> list[Part]:
    """Return the sheets' names and tables. A cell has what it shows, such as "12%", and not its formula."""
    try:
        return list(_read_formatted(body, file_format))
    except anydoc.ResourceLimitError as error:
        if error.limit not in ("max_xml_nodes", "max_grid_slots"):
            raise
    return list(_read_values(body))


def _read_formatted(body: bytes, file_format: anydoc.Format) -> Iterator[Part]:
    blocks = anydoc.to_document(body, file_format).blocks
    if blocks and not blocks[0].level:  # anydoc does not name a workbook's only sheet
        with suppress(CalamineError):
            yield from _write_heading("".join(_visible_sheets(CalamineWorkbook.from_filelike(io.BytesIO(body)))[:1]))
    for block in blocks:
        if block.table:
            yield from read_grid(_row_texts(row) for row in block.table.grid)
        else:
            yield from _write_heading(_inline_text(block.content))


def _read_values(body: bytes) -> Iterator[Part]:
    """anydoc refuses a sheet of more than about 600,000 cells. calamine takes it, but applies no number formats."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(body))
    for name in _visible_sheets(workbook):
        rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
        yield from _write_heading(name)
        yield from read_grid([f"{cell:.15g}" if type(cell) is float else str(cell) for cell in row] for row in rows)


def _visible_sheets(workbook: CalamineWorkbook) -> list[str]:
    return [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]


def _write_heading(name: str) -> list[Part]:
    return [heading_part(" ".join(name.split()), 2)] if name.strip() else []


def _row_texts(row: Sequence[anydoc.CellSlot]) -> list[str]:
    return [_block_text(slot.cell.blocks) if slot.cell else "" for slot in row]


def _block_text(blocks: Sequence[anydoc.Block]) -> str:
    return " ".join(_inline_text(block.content) for block in blocks)


def _inline_text(inlines: Sequence[anydoc.Inline] | None) -> str:
    return "".join(
        " " if inline.kind == "line_break" else inline.text or _inline_text(inline.content) for inline in inlines or ()
    )
