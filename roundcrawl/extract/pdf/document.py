"""Reads a whole PDF: runs the passes over its pages in order, and says what is missing from the result."""

import ctypes
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import pypdfium2 as pdfium
from pypdfium2 import raw

from roundcrawl.errors import LockedFileError
from roundcrawl.extract.facts.names import read_names
from roundcrawl.extract.inferring import is_placeholder, split_tags
from roundcrawl.extract.pdf.headings import mark_bookmarks, rank_headings
from roundcrawl.extract.pdf.layout import Block, Kind, lay_out
from roundcrawl.extract.pdf.margins import remove_running_lines
from roundcrawl.extract.pdf.pages import PdfPage, read_page, usual_size
from roundcrawl.extract.pdf.paragraphs import join_blocks, split_blocks
from roundcrawl.extract.pdf.scans import read_scans
from roundcrawl.extract.pdf.words import DIVIDED, Vocabulary, clean
from roundcrawl.extract.pdf.writing import write_parts
from roundcrawl.extract.records import Content, Source

MOST_PAGES = 20_000
MOST_CHARACTERS = 60_000_000
_LONGEST_TITLE = 250
# A printer driver gives a PDF the name of the file that it was made from as its title.
_FILE_NAME = re.compile(
    r"microsoft \w+ - .*|\w+_\w+|.*\.(pdf|txt|tex|dvi|e?ps|indd|qx[dp]|fm|pages|wpd)", re.IGNORECASE
)
# TDMRep in the XMP metadata, as an element or an attribute. The last is that of the latest revision.
_RESERVATION = re.compile(rb"""tdm:reservation(?:>|=["'])\s*([01])""")
_DATE = re.compile(r"(?:D:)?(\d{4}(?:\d\d){0,5})(?:([-+]\d\d)'?(\d\d)?)?", re.ASCII)


def read_document(source: Source) -> Content:
    """Read a PDF. Raise an error that says why if it cannot be opened."""
    with _open(source.body) as document:
        total = len(document)
        pages, tried = _read_pages(document)
        body_size = usual_size(line for page in pages for line in page.lines)
        remove_running_lines(pages, body_size)
        mark_bookmarks(document, pages)
        blocks = rank_headings(_read_blocks(document, [page for page in pages if page.lines]), body_size)
        scans = [page.number for page in pages if page.has_image and not page.lines]
        scanned, unread_scans = read_scans(document, scans, source.options)
        texts = ["\n".join(line.text for line in page.lines) for page in pages]
        vocabulary = Vocabulary(texts + [block.text.replace(DIVIDED, "-\n") for block in scanned])
        blocks = sorted(blocks + scanned, key=lambda block: block.page)
        parts = list(write_parts(blocks, vocabulary))
        gaps = [
            f"only the first {tried:,} of {total:,} pages were read: split the file" * (tried < total),
            f"{tried - len(pages):,} of {total:,} pages are damaged: ask for a new copy" * (len(pages) < tried),
            *unread_scans,
        ]
        details = {
            "format": "pdf",
            "pages": str(total),
            "pages_read": str(len(pages)),
            "incomplete": "; ".join(filter(None, gaps)),
        }
        title = _read_entry(document, "Title")
        if is_placeholder(title) or _FILE_NAME.fullmatch(title):
            title = vocabulary.mend(_find_title(blocks))
        return Content(
            title=title,
            description=_read_entry(document, "Subject"),
            language=_read_language(document),
            published_at=_parse_date(_read_entry(document, "CreationDate")),
            modified_at=_parse_date(_read_entry(document, "ModDate")),
            authors=read_names(_read_entry(document, "Author")),
            tags=split_tags([_read_entry(document, "Keywords")]),
            parts=parts,
            meta=[("tdm-reservation", value.decode()) for value in _RESERVATION.findall(source.body)[-1:]],
            links=[link for page in pages for link in page.links],
            details={name: value for name, value in details.items() if value},
        )


def _open(body: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(body)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise LockedFileError from None
        raise ValueError("the PDF is damaged or cut short, and cannot be opened") from None


def _read_pages(document: pdfium.PdfDocument) -> tuple[list[PdfPage], int]:
    """Return the pages that can be read within the limits, and how many were tried."""
    pages, characters, tried = [], 0, 0
    while tried < min(len(document), MOST_PAGES) and characters < MOST_CHARACTERS:
        tried += 1
        with suppress(pdfium.PdfiumError):
            pages.append(read_page(document, tried))
            characters += sum(len(line.text) for line in pages[-1].lines)
    return pages, tried


def _read_blocks(document: pdfium.PdfDocument, pages: Sequence[PdfPage]) -> list[Block]:
    lines = [line for page in pages for line in page.lines]
    if sum(len(line.text) for line in lines if line.pitch) > 0.9 * sum(len(line.text) for line in lines):
        for line in lines:  # in a typescript, the font is no sign of code
            line.pitch = 0
    laid_out = zip(pages, lay_out(document, pages), strict=True)
    return join_blocks(block for page, blocks in laid_out for block in split_blocks(blocks, page.lines))


def _find_title(blocks: Sequence[Block]) -> str:
    """Return the first of the largest texts on the first page that has any, if it is short enough for a title."""
    first = [
        block
        for block in blocks
        if block.page == blocks[0].page and block.kind is not Kind.TABLE and sum(map(str.isalpha, block.text)) > 1
    ]
    largest = max(first, key=lambda block: block.size, default=None)
    return largest.text if largest and len(largest.text) <= _LONGEST_TITLE else ""


def _read_entry(document: pdfium.PdfDocument, name: str) -> str:
    try:
        return " ".join(map(clean, document.get_metadata_value(name).split()))
    except UnicodeDecodeError:
        return ""


def _read_language(document: pdfium.PdfDocument) -> str:
    tag = (raw.FPDF_WCHAR * 64)()
    raw.FPDFCatalog_GetLanguage(document, tag, ctypes.sizeof(tag))
    return bytes(tag).decode("utf-16-le", "replace").rstrip("\0")


def _parse_date(text: str) -> datetime | None:
    """Read a date of ISO 32000, 7.9.4, in which all that follows the year may be missing."""
    if match := _DATE.match(text):
        digits = match[1] + "00000101000000"[len(match[1]) :]
        with suppress(ValueError):
            return datetime.strptime(f"{digits}{match[2] or '+00'}{match[3] or '00'}", "%Y%m%d%H%M%S%z")
    return None
