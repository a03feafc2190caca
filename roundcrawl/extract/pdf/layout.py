"""Has unpdf put the bodies of pages in reading order, and find their paragraphs, lists, tables and code."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import takewhile
from typing import Any

import pypdfium2 as pdfium
import unpdf
from pypdfium2 import raw

from roundcrawl.extract.pdf.pages import Line, PdfPage
from roundcrawl.extract.pdf.words import clean

_PAGES_AT_ONCE = 100
_FIGURE = re.compile(r"[-\u2013]|[^\w\s]?\d[\d.,]*%?")
_THOUSANDS = re.compile(r"\d \d{3}\b")
# Of a page's characters, what its layout may have. There are more where text is drawn twice, which PDFium sees through.
_LEAST_SHARE, _MOST_SHARE = 0.95, 1.5


class Kind(Enum):
    """What a block is."""

    PARAGRAPH = auto()
    HEADING = auto()
    ITEM = auto()
    CODE = auto()
    TABLE = auto()


@dataclass
class Block:
    """A piece of a page, in plain text."""

    kind: Kind
    page: int
    text: str = ""
    level: int = 0  # of a heading, from 1
    marker: str = ""  # of an item, unless that is a bullet
    overflow: str = ""  # the end of its text, where that stands on the next page
    rows: list[list[str]] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)  # those that it is known to be made of

    @property
    def size(self) -> float:
        """The size of its font, or 0 if that is unknown."""
        return max(self.lines, key=lambda line: len(line.text)).size if self.lines else 0


def lay_out(document: pdfium.PdfDocument, pages: Sequence[PdfPage]) -> Iterator[list[Block]]:
    """Yield the blocks of each page. A page that unpdf misreads is one block, in PDFium's order."""
    for start in range(0, len(pages), _PAGES_AT_ONCE):
        batch = pages[start : start + _PAGES_AT_ONCE]
        for page, elements in zip(batch, _find_elements(document, batch), strict=True):
            blocks = [block for element in elements if (block := _read_block(element, page.number)).text.strip()]
            text = " ".join(line.text for line in page.lines)
            found, expected = _count("".join(block.marker + block.text for block in blocks)), _count(text)
            if not _LEAST_SHARE * expected <= found <= _MOST_SHARE * expected:
                blocks = [Block(Kind.PARAGRAPH, page.number, text)]
            yield blocks


def _count(text: str) -> int:
    return sum(map(str.isalnum, text))


def _find_elements(document: pdfium.PdfDocument, pages: Sequence[PdfPage]) -> list[Any]:
    try:
        found = json.loads(unpdf.to_json(_copy_bodies(document, pages), options={"parallel": False}))["pages"]
    except OSError:  # unpdf has no build for this processor
        found = []
    except (unpdf.UnpdfError, pdfium.PdfiumError):
        return [_find_elements(document, [page])[0] for page in pages] if len(pages) > 1 else [[]]
    elements = {page["number"]: page["elements"] for page in found}
    return [elements.get(number, []) for number in range(1, len(pages) + 1)]


def _copy_bodies(document: pdfium.PdfDocument, pages: Sequence[PdfPage]) -> bytes:
    """Return a PDF of these pages, repaired, decrypted and upright, in which only their bodies show."""
    with pdfium.PdfDocument.new() as copy:
        copy.import_pages(document, [page.number - 1 for page in pages])
        for page, copied in zip(pages, copy, strict=True):
            upright = pdfium.PdfMatrix().rotate(copied.get_rotation())
            left, _, right, _ = upright.on_rect(*copied.get_bbox())
            raw.FPDFPage_TransFormWithClip(copied, upright.to_raw(), raw.FS_RECTF(left, page.top, right, page.bottom))
            copied.set_rotation(0)
            # unpdf drops any number near the top or the bottom as a page number, so those get a wide blank margin.
            margin = (page.top - page.bottom) / 4
            for set_box in (copied.set_mediabox, copied.set_cropbox):
                set_box(left, page.bottom - margin, right, page.top + margin)
            copied.close()
        copy.save(out := io.BytesIO())
    return out.getvalue()


def _read_block(element: dict[str, Any], page: int) -> Block:
    if element["type"] == "table":
        rows = _read_rows(element)
        return Block(Kind.TABLE, page, " ".join(cell for row in rows for cell in row), rows=rows)
    if element["type"] == "code":
        return Block(Kind.CODE, page, clean(element["content"]))
    if element["type"] != "paragraph":
        return Block(Kind.PARAGRAPH, page)
    text, style = _read_text(element), element["style"]
    if item := style["list_info"]:
        marker = "" if item["item_number"] is None else f"{item['item_number']}."
        return Block(Kind.ITEM, page, text, marker=marker)
    return Block(Kind.HEADING if style["heading_level"] else Kind.PARAGRAPH, page, text)


def _read_rows(table: dict[str, Any]) -> list[list[str]]:
    """A cell that spans rows or columns is in the first of them."""
    cells: dict[tuple[int, int], str] = {}
    for y, row in enumerate(table["rows"]):
        x = 0
        for cell in row["cells"]:
            while (y, x) in cells:
                x += 1
            cells |= {
                (y + down, x + across): "" for down in range(cell["rowspan"]) for across in range(cell["colspan"])
            }
            cells[y, x] = " ".join(map(_read_text, cell["content"])).strip()
    columns = sorted({x for (_, x), text in cells.items() if text})
    rows = ([cells.get((y, x), "") for x in columns] for y in range(len(table["rows"])))
    return [_spread_figures(row) for row in rows if any(row)]


def _spread_figures(row: list[str]) -> list[str]:
    """Give figures that were run into one cell the empty cells after it, if there are just enough of them."""
    for x, cell in enumerate(row):
        figures = cell.split()
        empty = len(list(takewhile(lambda each: not each, row[x + 1 :])))
        if 1 < len(figures) == empty + 1 and all(map(_FIGURE.fullmatch, figures)) and not _THOUSANDS.search(cell):
            row[x : x + len(figures)] = figures
    return row


def _read_text(paragraph: dict[str, Any]) -> str:
    return " ".join(clean("".join(run.get("text", " ") for run in paragraph["content"])).split())
