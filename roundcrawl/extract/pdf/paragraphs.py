"""Corrects where blocks begin and end, by the lines that they were set in.

unpdf runs lines together that are evenly spaced, be they code, a footnote, a heading or the next paragraph. And it ends
a paragraph with its column or page.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

from roundcrawl.extract.pdf.layout import Block, Kind
from roundcrawl.extract.pdf.pages import Line
from roundcrawl.extract.pdf.words import DIVIDED, HYPHENS, UNSPACED, has_leader

# The two libraries differ in spaces, hyphens, quotes and raised digits, so a line is recognised without them.
_SIGNIFICANT = re.compile(rf"[^{HYPHENS}\s]")
_ALIKE = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉\u2018\u2019`“”", "01234567890123456789'''\"\"")
_MARKER = re.compile(r"(\(?\w{1,4}[.)])\s*|[^\w\s]\s*|o\s+")
_START = 4  # the characters by which a line is looked up
_SURE_MATCH = 12  # a line that is this long is not found in another by chance
_SENTENCE_END = re.compile(r"[.!?:。\uff01\uff1f\uff1a][\"'”\u2019)\]」]*\s?[\d⁰¹²³⁴-⁹]{0,2}\s*$")
_HYPHEN_AND_SPACE = re.compile(r"(?<=\S)[-\u2010] (?=\S)")
_HYPHEN_AT_END = re.compile(r"(?<=\S)[-\u2010] $")
_SIGN = re.compile(r"[-+\u2013][-\d]")  # as in "-5" or "--help", which unpdf takes for a bullet
_OTHER_SIZE = 0.12  # the change in a font's size that starts a block
_FOOTNOTE_SIZE = 0.92  # of the text's
_WIDEST_SPACING, _NARROWEST_COLUMN = 2.6, 12  # in sizes of the font
_MOST_CARRIED_BACK = 1500  # characters
_MOST_BLOCKS_BETWEEN = 12  # the two halves of a paragraph


class _Piece(NamedTuple):
    """A stretch of a block's text, and the line that it is, if that is known."""

    text: str
    line: Line | None


class _LineFinder:
    """Finds a page's lines in the text of its blocks."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._by_start: defaultdict[str, list[tuple[str, Line]]] = defaultdict(list)
        self._used: set[Line] = set()
        for line in lines:
            whole = line.bare_text or line.text
            marker = _MARKER.match(whole)  # which unpdf takes off the item of a list
            for text in (whole, whole[marker.end() :] if marker else ""):
                if key := "".join(_SIGNIFICANT.findall(text)).translate(_ALIKE):
                    self._by_start[key[:_START]].append((key, line))

    def cut(self, text: str) -> list[_Piece]:
        """Cut a text into pieces that together are all of it."""
        places = [match.start() for match in _SIGNIFICANT.finditer(text)]
        key = "".join(_SIGNIFICANT.findall(text)).translate(_ALIKE)
        starts: list[tuple[int, Line | None]] = []
        at = 0
        while at < len(key):
            is_lost = bool(starts) and starts[-1][1] is None
            length, line = self._find(key, at, is_lost)
            if line or not is_lost:
                # A hyphen goes with what it touches: the end of one line, or the start of the next.
                after_space = text.find(" ", places[at - 1], places[at]) + 1
                starts.append(((after_space or places[at]) if at else 0, line))
            at += length
        bounds = [*(starts or [(0, None)]), (len(text), None)]
        return [_Piece(text[start:end], line) for (start, line), (end, _) in pairwise(bounds)]

    def _find(self, key: str, at: int, is_lost: bool) -> tuple[int, Line | None]:
        found = [
            (len(whole), line)
            for length in ([_START] if is_lost else range(1, _START + 1))
            for whole, line in self._by_start.get(key[at : at + length], ())
            if key.startswith(whole, at) and line not in self._used
            if len(whole) >= _SURE_MATCH or not is_lost
        ]
        length, line = max(found, key=lambda each: each[0], default=(1, None))
        if line:
            self._used.add(line)
        return length, line


def split_blocks(blocks: Iterable[Block], lines: Sequence[Line]) -> Iterator[Block]:
    """Split the blocks of a page where its lines show that something new begins."""
    finder = _LineFinder(lines)
    for block in blocks:
        if block.kind is not Kind.TABLE:
            yield from _split_text(block, finder.cut(block.text))
            continue
        rows = [(row, finder.cut(" ".join(filter(None, row)) + " ")) for row in block.rows]
        pieces = [piece for _, pieces in rows for piece in pieces]
        if len(block.rows[0]) == 1 or all(line and line.pitch for _, line in pieces):  # text or code in a frame
            yield from _split_text(Block(Kind.PARAGRAPH, block.page), pieces)
            continue
        for is_heading, run in groupby(rows, lambda row: all(line and line.bookmark for _, line in row[1])):
            if is_heading:
                yield from _split_text(Block(Kind.PARAGRAPH, block.page), [each for _, row in run for each in row])
            else:
                yield replace(block, rows=[[_HYPHEN_AND_SPACE.sub(DIVIDED, cell) for cell in row] for row, _ in run])


def _split_text(block: Block, pieces: Sequence[_Piece]) -> Iterator[Block]:
    lines = [line for _, line in pieces if line]
    left, right = min((line.left for line in lines), default=0), max((line.right for line in lines), default=0)
    start, is_code = 0, True
    for end, ((_, last), (_, line)) in enumerate(pairwise(pieces), 1):
        is_code = is_code and bool(last and last.pitch)
        leaves_heading = (last and last.bookmark) != (line and line.bookmark)
        if (last and line and _is_break(last, line, left, right, is_code)) or leaves_heading:
            yield _make_block(block, pieces[start:end])
            start, is_code = end, True
            block = Block(Kind.HEADING if block.kind is Kind.HEADING else Kind.PARAGRAPH, block.page)
    yield _make_block(block, pieces[start:])


def _is_break(last: Line, line: Line, left: float, right: float, is_code: bool) -> bool:
    """Return whether a block ends with the line `last`. `is_code` says that all of it so far is code."""
    if line.bookmark or abs(last.y - line.y) < last.size / 2 or (is_code and line.pitch):
        return False
    if last.text[-1] in HYPHENS and line.text[0].islower():
        return False
    next_word = 1 if UNSPACED.match(line.text) else len(line.text.split()[0]) + 1
    room = right - last.right - next_word * (line.right - line.left) / len(line.text)
    is_short, ends_sentence = room > (right - left) / 8, _ends_sentence(last.text)
    if is_code or line.pitch:
        return is_short or (ends_sentence and not is_code)
    is_resized = abs(last.size - line.size) > _OTHER_SIZE * last.size and not last.pitch
    is_apart = last.y - line.y > _WIDEST_SPACING * last.size
    return is_resized or is_apart or (is_short and ends_sentence) or has_leader(last.text)


def _ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-8:]))


def _make_block(block: Block, pieces: Sequence[_Piece]) -> Block:
    lines, first = [line for _, line in pieces if line], pieces[0].line
    if first and first.bookmark:
        return Block(Kind.HEADING, block.page, _join(_Piece(line.text + " ", line) for line in lines), lines=lines)
    if block.kind is not Kind.HEADING and all(line and line.pitch for _, line in pieces):
        return Block(Kind.CODE, block.page, lines=lines)
    if block.kind is Kind.CODE:
        return replace(block, text="".join(text for text, _ in pieces))
    pieces = [_Piece(line.text + " " if line and line.bare_text else text, line) for text, line in pieces]
    if first and block.kind is Kind.ITEM:
        if _SIGN.match(first.text):
            pieces[0], block = _Piece(first.text + " ", first), Block(Kind.PARAGRAPH, block.page)
        elif marker := _MARKER.match(first.text):
            if first.bare_text:
                pieces[0] = _Piece(first.text[marker.end() :] + " ", first)
            block = replace(block, marker=block.marker and (marker[1] or block.marker))
    return replace(block, text=_join(pieces), lines=lines)


def _join(pieces: Iterable[_Piece]) -> str:
    """Where the lines are not known, any hyphen before a space may have ended one."""
    texts = ((_HYPHEN_AT_END if line else _HYPHEN_AND_SPACE).sub(DIVIDED, text) for text, line in pieces)
    text = " ".join("".join(texts).split())
    return text[:-1] + "-" if text.endswith(DIVIDED) else text


def join_blocks(blocks: Iterable[Block]) -> list[Block]:
    """Join each paragraph that goes on in the next column or page, and each run of code on a page."""
    joined: list[Block] = []
    for block in blocks:
        last = joined[-1] if joined else None
        if last and last.kind is block.kind is Kind.CODE and last.page == block.page and last.lines and block.lines:
            last.lines += block.lines
        elif start := _find_start(block, joined):
            if start.text[-1] in "-\u2010":
                start.text = start.text[:-1] + DIVIDED + block.text
            else:
                start.text += block.text if UNSPACED.match(start.text[-1]) else " " + block.text
            start.lines += block.lines
            if block.page > start.page:
                start.overflow += " " + block.text
        else:
            joined.append(block)
    return joined


def _find_start(block: Block, earlier: Sequence[Block]) -> Block | None:
    """Return the paragraph that this block continues. Footnotes and tables may stand between them."""
    if block.kind is not Kind.PARAGRAPH or not block.lines:
        return None
    for start in reversed(earlier[-_MOST_BLOCKS_BETWEEN:]):
        if start.kind is not Kind.TABLE and not 0 < start.size < _FOOTNOTE_SIZE * block.size:
            return start if _goes_on(start, block) else None
    return None


def _goes_on(start: Block, block: Block) -> bool:
    # A part cites the page on which it starts, so it takes in only a little of the next, and none of any after that.
    if block.page > start.page and len(block.text) > _MOST_CARRIED_BACK:
        return False
    if start.kind not in (Kind.PARAGRAPH, Kind.ITEM) or not start.lines or block.page - start.page > 1:
        return False
    if _ends_sentence(start.text) or has_leader(start.text) or start.size > (1 + _OTHER_SIZE) * block.size:
        return False
    last, first = start.lines[-1], block.lines[0]
    widest = max(line.right - line.left for line in (*start.lines[-3:], first))
    is_long = last.right - last.left > _NARROWEST_COLUMN * last.size
    is_full = is_long and last.right - last.left > 0.8 * widest
    if block.page == start.page and first.y < last.y:
        return is_full and block.text[0].islower()
    return is_long if block.text[0].islower() else is_full and len(start.lines) > 1 and block.text[0].isalpha()
