"""Finds running heads and feet, and takes them off their pages.

A row of text is one if it stands apart at the edge of its page, at a height where most such rows repeat from page to
page. So a head that names the current section goes too, while a heading or a table's row that starts a page stays.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from roundcrawl.extract.pdf.pages import Line, PdfPage

_MARGIN = 0.18  # of a page's height
_OUTER_MARGIN = 0.08  # where hardly any body reaches
_SAME_HEIGHT = 0.004
_LONG_LINE = 60  # characters
_SAME_START = 12  # characters, such as the chapter's name before that of the section
_MOST_PAGES_APART = 4  # left and right pages differ, and the first of a chapter has no head
_MOST_ROWS = 3  # in one head or foot
_LEAST_GAP = 1.7  # from its baseline to the body's, in sizes of its font
_WIDER = 1.3  # that gap, than the usual one on its page
_LARGEST = 1.25  # in sizes of the body's font
_NUMBER = re.compile(r"(?<!\d)\d{1,6}(?!\d)")
_ROMAN = r"(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3})"
_ROMAN_AT_END = re.compile(rf"^{_ROMAN}\b|\b{_ROMAN}$")
_PAGE_NUMBER = re.compile(rf"\W*(?:\d{{1,3}}|{_ROMAN})\W*")


class _Row(NamedTuple):
    page: PdfPage
    text: str
    is_head: bool
    distance: float  # from the edge, in heights of the page
    cut: float | None  # the height that parts it from the body; None if it does not stand apart from the next row
    has_body: bool


def remove_running_lines(pages: Sequence[PdfPage], body_size: float) -> None:
    """Take the running heads and feet out of each page's lines, and narrow its body to what is left."""
    edges = [list(_rows_at_edge(page, is_head, body_size)) for page in pages for is_head in (True, False)]
    by_place: defaultdict[tuple[bool, float], list[_Row]] = defaultdict(list)
    for rows in edges:
        for row in rows:
            by_place[row.is_head, row.distance].append(row)
    running = {place for place, rows in by_place.items() if _mostly_repeat(rows)}
    for rows in edges:
        for row in rows:
            is_page_number = row is rows[0] and row.has_body and _PAGE_NUMBER.fullmatch(row.text)
            if (row.is_head, row.distance) not in running and not is_page_number:
                break
            if row.cut is not None:
                setattr(row.page, "top" if row.is_head else "bottom", row.cut)
    for page in pages:
        page.lines = [line for line in page.lines if page.bottom <= line.y <= page.top]


def _rows_at_edge(page: PdfPage, is_head: bool, body_size: float) -> Iterator[_Row]:
    """Yield the rows that could be a head or a foot, from the edge inwards."""
    edge, inwards = (page.top, -1) if is_head else (page.bottom, 1)
    rows: list[list[Line]] = []
    for line in sorted(page.lines, key=lambda line: line.y * inwards):
        if rows and abs(line.y - rows[-1][0].y) < line.size / 2:
            rows[-1].append(line)
        else:
            rows.append([line])
    usual_gap = median_low([abs(a[0].y - b[0].y) for a, b in pairwise(rows)]) if len(rows) > 2 else 0
    has_body = page.has_image or len(rows) > 2
    for lines, following in zip(rows[:_MOST_ROWS], [*rows[1:], None], strict=False):
        y, size = lines[-1].y, max(line.size for line in lines)
        distance = abs(y - edge) / max(1, page.top - page.bottom)
        if distance > _MARGIN or size > _LARGEST * body_size:
            return
        stands_apart = following is None or abs(following[0].y - y) > max(_LEAST_GAP * size, _WIDER * usual_gap)
        text = " ".join(line.text for line in sorted(lines, key=lambda line: line.left))
        is_prose = (text.endswith(".") and distance > _OUTER_MARGIN) or (len(text) > _LONG_LINE and not stands_apart)
        if is_prose and size >= body_size:
            return
        cut = y + inwards * size * (0.6 if is_head else 1.2) if stands_apart else None  # clear of its letters
        yield _Row(page, text, is_head, round(distance / _SAME_HEIGHT) * _SAME_HEIGHT, cut, has_body)


def _mostly_repeat(rows: Sequence[_Row]) -> bool:
    last_with: dict[tuple[str, int | None], _Row] = {}
    repeating = set()
    for row in rows:
        for mark in set(_marks(row)):
            if (last := last_with.get(mark)) and row.page.number - last.page.number <= _MOST_PAGES_APART:
                repeating |= {each.page.number for each in (last, row) if each.has_body}
            last_with[mark] = row
    return len(repeating) > max(1, len(rows) / 2)


def _marks(row: _Row) -> Iterator[tuple[str, int | None]]:
    """Yield what the row would share with its repeats: its text, but for a number that rises with the page."""
    yield _ROMAN_AT_END.sub("", row.text), None
    if row.distance < _OUTER_MARGIN:
        yield row.text[:_SAME_START], None
    for number in _NUMBER.finditer(row.text):
        before, after = row.text[: number.start()], row.text[number.end() :]
        yield f"{before}\0{after}" if before and after else "", int(number[0]) - row.page.number
