"""The places at which a long section may be cut: between blocks, and within a block only if it is too long itself."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

from roundcrawl.corpus.chunks.sections import CODE, Section
from roundcrawl.corpus.chunks.spans import JOINED, mask_spans
from roundcrawl.corpus.chunks.starts import Piece, needs_escape, with_context

_LINE = re.compile(r"(?:(?<! ) +)?\n(?:[ >]*\n)*")
_SEPARATORS = (  # the best first
    re.compile(r"\n\n\n*"),
    re.compile(r"\n(?:>\n|(?=[-*+] |\d+[.)] ))"),  # between the paragraphs of a quote, and the items of a list
    _LINE,
    re.compile(r"(?<=[.!?\u0964\u061f\u06d4]) +|(?<=[\u3002\uff01\uff1f])(?![\u300d\u300f\uff09\u201d]) *"),
    re.compile(r" +|(?<=[\u3001\uff0c\uff1b])"),
)
_LINE_LEVEL = _SEPARATORS.index(_LINE)
_TABLE_HEADER = re.compile(r"[ >]*\|[^\n]*\n[ >]*\|[-:| ]+\n")
_TABLE_ROW = re.compile(r"[ >]*\|")
# The markers that a line opens with, and then any text that would be a marker or an underline if the line ended there.
_OPENING = re.compile(r"(?m:^)(?:[ >]|[-+] |\d+[.)] |#{1,6} )*(?:[-+]|\*+|=+[ \t]*|\d{1,9}[.)])?")
_JOINERS = "\u200c\u200d"


def split_pieces(section: Section, limit: int) -> list[Piece]:
    """Split a section into blocks or less. Only code, a link, an image or a table row is longer than `limit`."""
    masked = mask_spans(section.mask_code(), limit)
    found: list[Piece] = []
    for piece in reversed(list(with_context(_split_between(masked, 0, len(masked), limit, 0), masked))):
        fits = found and _leads_in(masked, piece) and piece.length_to(found[-1].end) <= limit
        if fits and section.page_at(piece.start) == section.page_at(found[-1].start):
            piece = piece._replace(end=found.pop().end)
        found.append(piece)
    return found[::-1]


def _fits(masked: str, start: int, end: int, limit: int) -> bool:
    return end - start < limit or (end - start == limit and not needs_escape(masked, start, end))


def _leads_in(masked: str, piece: Piece) -> bool:
    """A heading, a term in bold, or "For example:"."""
    is_term = masked.startswith("**", piece.start) and masked.endswith("**", piece.start, piece.end)
    return is_term or masked[piece.start] == "#" or masked[piece.end - 1] in ":\uff1a"


def _split(masked: str, start: int, end: int, limit: int, level: int) -> Iterator[Piece]:
    is_whole = level > _LINE_LEVEL and (masked[end - 1] == CODE or _TABLE_ROW.match(masked, start))
    if is_whole or _fits(masked, start, end, limit):
        yield Piece(start, end)
    elif (header := _TABLE_HEADER.match(masked, start, end)) and _is_all_rows(masked[start:end]):
        yield from _rows(masked, header, end, limit)
    elif level == len(_SEPARATORS):
        yield from _runs_of_letters(masked, start, end, limit)
    else:
        yield from _split_between(masked, start, end, limit, level)


def _split_between(masked: str, start: int, end: int, limit: int, level: int) -> Iterator[Piece]:
    for first, last in _between(_SEPARATORS[level], masked, start, end):
        yield from _split(masked, first, last, limit, level + 1)


def _between(separator: re.Pattern[str], masked: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for match in separator.finditer(masked, _after_opening(masked, start, end), end):
        if match.start() > start:
            yield start, match.start()
        start = match.end()
    if end > start:
        yield start, end


def _after_opening(masked: str, start: int, end: int) -> int:
    opening = _OPENING.match(masked, start, end)
    return opening.end() if opening else start


def _is_all_rows(block: str) -> bool:
    return all(map(_TABLE_ROW.match, block.split("\n")))


def _rows(masked: str, header: re.Match[str], end: int, limit: int) -> Iterator[Piece]:
    """A row goes without the header only where the header is what would make it too long."""
    for start, last in _between(_LINE, masked, header.end(), end):
        has_room = len(header[0]) + last - start <= limit or len(header[0]) <= limit < last - start
        if start > header.end():
            yield Piece(start, last, header[0] if has_room else "")
        elif has_room:
            yield Piece(header.start(), last)
        else:
            yield from (Piece(*line) for line in _between(_LINE, masked, header.start(), last))


def _runs_of_letters(masked: str, start: int, end: int, limit: int) -> Iterator[Piece]:
    """With no space or stop to go by, the letters themselves choose the places, so that an edit moves none."""
    places = (at for at in range(_after_opening(masked, start, end) + 1, end) if _may_cut(masked, at))
    passed: list[int] = []
    for at in chain(places, [end]):
        while passed and not _fits(masked, start, at, limit):
            cut = next((each for each in reversed(passed) if _starts_a_letter(masked, each)), passed[-1])
            yield Piece(start, cut)
            start, passed = cut, [each for each in passed if each > cut]
        passed.append(at)
        if at == end or ((ord(masked[at]) - ord(masked[at - 1])) % 8 == 3 and _starts_a_letter(masked, at)):
            yield Piece(start, at)
            start, passed = at, []


def _may_cut(masked: str, at: int) -> bool:
    """An underscore between letters is not escaped, and would mean emphasis at the edge of a chunk."""
    pair = masked[at - 1 : at + 1]
    return masked[at] != JOINED and "_" not in pair and pair not in ("**", "~~")


def _starts_a_letter(text: str, at: int) -> bool:
    return text[at] not in _JOINERS and text[at - 1] not in _JOINERS and unicodedata.category(text[at])[0] != "M"
