"""Makes blocks of a PDF's scanned pages, or says why it does not."""

import re
from collections.abc import Sequence
from contextlib import closing
from subprocess import SubprocessError

import pypdfium2 as pdfium

from roundcrawl.extract.cpu_limit import refunding_time
from roundcrawl.extract.pdf.layout import Block, Kind
from roundcrawl.extract.pdf.ocr import find_engine, read_scan
from roundcrawl.extract.pdf.words import DIVIDED, UNSPACED, clean
from roundcrawl.extract.records import Options

MOST_SCANS = 5_000
_HYPHEN_AT_END = re.compile(r"(?<=\w)-\n")
_UNSPACED_BREAK = re.compile(rf"(?<={UNSPACED.pattern})\n")


def read_scans(document: pdfium.PdfDocument, numbers: Sequence[int], options: Options) -> tuple[list[Block], list[str]]:
    """Return the paragraphs of the pages with these numbers, and a sentence on each kind of page that was not read."""
    if not numbers:
        return [], []
    if not options.ocr:
        return [], [f"{len(numbers):,} of {len(document):,} pages are scans: set `ocr = true` to read them"]
    engine = find_engine(options.ocr_languages)
    blocks, failed = [], []
    for number in numbers[:MOST_SCANS]:
        try:
            with refunding_time(), closing(document[number - 1]) as page:
                paragraphs = _join_paragraphs(read_scan(page, engine))
            blocks += [Block(Kind.PARAGRAPH, number, _join_lines(text)) for text in paragraphs]
        except (SubprocessError, pdfium.PdfiumError):
            failed.append(number)
    gaps = []
    if len(numbers) > MOST_SCANS:
        gaps.append(f"only the first {MOST_SCANS:,} of {len(numbers):,} scanned pages were read: split the file")
    if failed:
        gaps.append(
            f"OCR failed on {len(failed):,} of {len(document):,} pages, first on page {failed[0]:,}:"
            " check that tesseract can read an image, and has enough memory"
        )
    return blocks, gaps


def _join_paragraphs(texts: Sequence[str]) -> list[str]:
    """Tesseract ends a paragraph with its column, and often at a short line, even within a sentence."""
    joined: list[str] = []
    for text in texts:
        is_open = joined and joined[-1][-1] not in ".!?:"
        joined.append(f"{joined.pop()}\n{text}" if is_open and text[0].islower() else text)
    return joined


def _join_lines(text: str) -> str:
    return _UNSPACED_BREAK.sub("", _HYPHEN_AT_END.sub(DIVIDED, clean(text))).replace("\n", " ")
