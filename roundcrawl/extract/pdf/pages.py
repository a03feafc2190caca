"""What PDFium sees on a page: its lines with their places, its links, and whether it has a picture."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import pypdfium2 as pdfium
from pypdfium2 import raw

from roundcrawl.extract.pdf.words import clean, name_ligatures
from roundcrawl.extract.records import Link

_LINE = re.compile("[^\\s\ufffe][^\r\n\ufffe]*\ufffe?")  # PDFium writes U+FFFE for a hyphen and the line break after it
_WORD = re.compile(r"\S+")
_TYPEWRITER = re.compile(
    rb"mono(?!type)|courier|consol|menlo|monaco|typewriter|code(?<!unicode)|nimbusmon|tt\d\d?\d?\d?$", re.I
)
_FIXED_PITCH = 1  # a font's flag, which many fonts of that kind lack
_MOST_LINES_ON_SCAN = 6  # that a scanner or an archive has stamped on it


@dataclass(slots=True, eq=False)
class Line:
    """A line of text. Places are in points on the upright page, and `y` grows upwards."""

    text: str
    left: float
    right: float
    y: float
    size: float
    pitch: float = 0  # the width of each character, if all are in a typewriter font
    bare_text: str = ""  # if unpdf reads it otherwise: without the ligatures that only have a code
    bookmark: tuple[int, int] | None = None  # the number and the level of the bookmark that names it


@dataclass
class PdfPage:
    """A page. Its body lies between `bottom` and `top`."""

    number: int  # from 1
    bottom: float
    top: float
    lines: list[Line]
    links: list[Link] = field(default_factory=list)
    has_image: bool = False  # known only for a page with next to no text


def read_page(document: pdfium.PdfDocument, number: int) -> PdfPage:
    """Read a page, or raise PdfiumError."""
    page = document[number - 1]
    try:
        text, upright = page.get_textpage(), pdfium.PdfMatrix().rotate(page.get_rotation())
        left, bottom, right, top = upright.on_rect(*page.get_bbox())
        lines = [
            line
            for line in _read_lines(text, upright)
            if bottom <= line.y <= top and line.left <= right and line.right >= left
        ]
        has_image = len(lines) <= _MOST_LINES_ON_SCAN and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
        return PdfPage(number, bottom, top, lines, list(_read_links(document, page, text)), has_image)
    finally:
        page.close()


def usual_size(lines: Iterable[Line]) -> float:
    """Return the size that most of the text has."""
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def _read_lines(page: pdfium.PdfTextPage, upright: pdfium.PdfMatrix) -> Iterator[Line]:
    text, handle = page.get_text_range(errors="replace"), page.raw
    if len(text) != page.count_chars():  # then its offsets are not those of the page's characters
        codes = (raw.FPDFText_GetUnicode(handle, index) for index in range(page.count_chars()))
        text = "".join("\ufffe" if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)
    bare, text = text, name_ligatures(text)
    box, matrix, name, flags = raw.FS_RECTF(), raw.FS_MATRIX(), ctypes.create_string_buffer(128), ctypes.c_int()

    def edges(index: int) -> tuple[float, float]:
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        return upright.on_rect(box.left, box.bottom, box.right, box.top)[::2]  # type: ignore[no-any-return]

    def is_typewritten(index: int) -> bool:
        raw.FPDFText_GetFontInfo(handle, index, name, len(name), flags)
        return text[index] < "\u2e80" and bool(flags.value & _FIXED_PITCH or _TYPEWRITER.search(name.value))

    x, y = ctypes.c_double(), ctypes.c_double()
    for match in _LINE.finditer(text):
        words = list(_WORD.finditer(text, *match.span()))
        typical = max(words, key=lambda word: len(word[0])).end() - 1  # not a bullet, nor the mark of a footnote
        typical -= typical > match.start() and not text[typical - 1].isspace()
        raw.FPDFText_GetCharOrigin(handle, typical, x, y)
        raw.FPDFText_GetMatrix(handle, typical, matrix)
        size = round(abs(raw.FPDFText_GetFontSize(handle, typical)) * math.hypot(matrix.c, matrix.d), 1)
        (left, first_right), (_, right) = edges(match.start()), edges(words[-1].end() - 1)
        line = Line(match[0].rstrip(), left, right, upright.on_point(x.value, y.value)[1], size)
        if first_right - left > 1 and all(is_typewritten(word.start()) for word in words):
            line.pitch, line.text = first_right - left, words[0][0]
            for before, word in pairwise(words):  # PDFium makes one space of several
                gap = edges(word.start())[0] - edges(before.end() - 1)[1]
                line.text += " " * min(max(1, round(gap / line.pitch)), 80) + word[0]
        line.text = clean(line.text.replace("\ufffe", "-"))
        if bare[match.start() : match.end()] != match[0]:
            line.bare_text = clean(bare[match.start() : match.end()])
        if line.text.strip() and math.isfinite(left + right + line.y + size):
            yield line


def _read_links(document: pdfium.PdfDocument, page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> Iterator[Link]:
    position, link, box = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if length := raw.FPDFAction_GetURIPath(document, action, None, 0):
            url = ctypes.create_string_buffer(length)
            raw.FPDFAction_GetURIPath(document, action, url, length)
            raw.FPDFLink_GetAnnotRect(link, box)
            label = text.get_text_bounded(box.left, box.bottom, box.right, box.top)
            yield Link(url.value.decode(errors="replace"), clean(label))
