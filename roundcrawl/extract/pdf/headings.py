"""Decides which blocks are headings, and their levels: by the bookmarks, and otherwise by the size of the font."""

import re
from collections import Counter
from collections.abc import Sequence

import pypdfium2 as pdfium

from roundcrawl.extract.pdf.layout import Block, Kind
from roundcrawl.extract.pdf.pages import Line, PdfPage
from roundcrawl.extract.pdf.words import clean, has_leader

_MOST_LINES = 3
_LONGEST = 200
_LARGER = 1.08  # than the body's font
_BELOW_ANY_NUMBER = 9  # the depth of a heading that has no number, and is only bold
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
# Such as "2.1", "B.", "IV" or "Chapter 3", which either the bookmark or the page may lack.
_LABEL = re.compile(r"^\s*(?:(?:\w+ )?(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*[.:)]?\s+|第\s*\d+\s*\w\s*)")
_SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z])((?:\.\d{1,2})+)\.?\s+\S")


def mark_bookmarks(document: pdfium.PdfDocument, pages: Sequence[PdfPage]) -> None:
    """Mark the lines that each bookmark names, on the page that it leads to."""
    titles: dict[int, list[tuple[int, int, str]]] = {}
    for number, bookmark in enumerate(document.get_toc()):
        if (target := bookmark.get_dest()) and (index := target.get_index()) is not None:
            try:
                titles.setdefault(index + 1, []).append((number, bookmark.level + 1, clean(bookmark.get_title())))
            except UnicodeDecodeError:
                continue
    for page in pages:
        runs = _runs_by_key(page.lines) if page.number in titles else {}
        for number, level, title in titles.get(page.number, ()):
            found = [run for key in _keys(title) for run in runs.get(key, ()) if not any(line.bookmark for line in run)]
            for line in max(found, key=lambda run: (min(line.size for line in run), len(run)), default=()):
                line.bookmark = (number, level)


def _runs_by_key(lines: Sequence[Line]) -> dict[str, list[Sequence[Line]]]:
    runs: dict[str, list[Sequence[Line]]] = {}
    for start in range(len(lines)):
        for end in range(start + 1, min(start + _MOST_LINES, len(lines)) + 1):
            if len(text := " ".join(line.text for line in lines[start:end])) <= _LONGEST:
                for key in _keys(text):
                    runs.setdefault(key, []).append(lines[start:end])
    return runs


def _keys(title: str) -> list[str]:
    return [key for text in (title, _LABEL.sub("", title)) if (key := _NOT_ALPHANUMERIC.sub("", text).casefold())]


def rank_headings(blocks: Sequence[Block], body_size: float) -> list[Block]:
    """Return the blocks with their headings settled. One that no bookmark names goes below the last more prominent."""
    repeats = Counter(block.text for block in blocks if block.kind is Kind.HEADING)
    for block in blocks:
        if block.kind in (Kind.HEADING, Kind.PARAGRAPH):
            is_heading = _is_heading(block, block.size > _LARGER * body_size, repeats[block.text] > 1)
            block.kind = Kind.HEADING if is_heading else Kind.PARAGRAPH
    blocks = _join_labels(blocks)
    above: list[tuple[int, tuple[int, int]]] = []  # the level and the prominence of each section that is open
    for block in (block for block in blocks if block.kind is Kind.HEADING):
        bookmark, number = _bookmark_of(block), _SECTION_NUMBER.match(block.text)
        is_minor = not bookmark and block.size <= _LARGER * body_size
        depth = number[1].count(".") if number else _BELOW_ANY_NUMBER * is_minor
        prominence = (round(block.size or body_size), -depth)
        while above and (above[-1][0] >= bookmark[1] if bookmark else above[-1][1] <= prominence):
            above.pop()
        block.level = bookmark[1] if bookmark else above[-1][0] + 1 if above else 1
        above.append((block.level, prominence))
    return blocks


def _bookmark_of(block: Block) -> tuple[int, int] | None:
    return block.lines[-1].bookmark if block.lines else None


def _is_heading(block: Block, is_large: bool, is_repeated: bool) -> bool:
    if _bookmark_of(block):
        return True
    if len(block.text) > _LONGEST or has_leader(block.text) or not any(map(str.isalpha, block.text)):
        return False
    if block.kind is Kind.HEADING:
        return is_large or not is_repeated  # a label such as "Note" heads only its own box
    return is_large and bool(_SECTION_NUMBER.match(block.text))


def _join_labels(blocks: Sequence[Block]) -> list[Block]:
    """Make one heading of "Chapter 4" and the title below it."""
    joined: list[Block] = []
    for block in blocks:
        last = joined[-1] if joined else block
        is_pair = last is not block and last.kind is block.kind is Kind.HEADING and last.page == block.page
        if is_pair and last.size <= block.size and not _bookmark_of(last) and _LABEL.fullmatch(last.text + " "):
            block.text = f"{joined.pop().text} {block.text}"
        joined.append(block)
    return joined
