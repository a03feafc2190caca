"""The places at which a long section may be cut: between blocks, and within a block only if it is too long itself."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from roundcrawl.corpus.chunks.sections import CODE

_LINE = re.compile(r"(?:(?<! ) +)?\n(?:[ >]*\n)*")
_SEPARATORS = (  # the best first
    re.compile(r"\n\n\n*"),
    re.compile(r"\n(?:>\n|(?=[-*+] |\d+[.)] ))"),  # between the paragraphs of a quote, and the items of a list
    _LINE,
    re.compile(r"(?<=[.!?\u0964\u061f\u06d4]) +|(?<=[\u3002\uff01\uff1f])(?![\u300d\u300f\uff09\u201d]) *"),
    re.compile(r" +|(?<=[\u3001\uff0c\uff1b])"),
)
_TABLE_HEADER = re.compile(r"[ >]*\|[^\n]*\n[ >]*\|[-:| ]+\n")
_TABLE_ROW = re.compile(r"[ >]*\|")
_JOINERS = "\u200c\u200d"


class Piece(NamedTuple):
    start: int
    end: int
    header: str = ""  # of its table, for a chunk that starts here


def pieces(masked: str, limit: int) -> list[Piece]:
    """In order. Only a code block or a table row is longer than `limit`."""
    found: list[Piece] = []
    for piece in reversed(list(_split(masked, 0, len(masked), limit, 0))):
        fits = found and found[-1].end - piece.start <= limit
        if fits and _leads_in(masked, piece):
            piece = piece._replace(end=found.pop().end)
        found.append(piece)
    return found[::-1]


def _leads_in(masked: str, piece: Piece) -> bool:
    """A heading, a term in bold, or "For example:"."""
    is_term = masked.startswith("**", piece.start) and masked.endswith("**", piece.start, piece.end)
    return is_term or masked[piece.start] == "#" or masked[piece.end - 1] in ":\uff1a"


def _split(masked: str, start: int, end: int, limit: int, level: int) -> Iterator[Piece]:
    is_one_line = level > _SEPARATORS.index(_LINE)
    if end - start <= limit or (is_one_line and (masked[end - 1] == CODE or _TABLE_ROW.match(masked, start))):
        yield Piece(start, end)
    elif level and (header := _TABLE_HEADER.match(masked, start, end)) and _is_all_rows(masked[start:end]):
        yield from _rows(masked, header, end, limit)
    elif level == len(_SEPARATORS):
        yield from _runs_of_letters(masked, start, end, limit)
    else:
        for first, last in _between(_SEPARATORS[level], masked, start, end):
            yield from [Piece(first, last)] if last - first <= limit else _split(masked, first, last, limit, level + 1)


def _between(separator: re.Pattern[str], masked: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for match in separator.finditer(masked, start, end):
        if match.start() > start:
            yield start, match.start()
        start = match.end()
    if end > start:
        yield start, end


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
    for at in range(start + 1, end):
        is_chosen = (ord(masked[at]) - ord(masked[at - 1])) % 8 == 3
        if at - start == limit or (is_chosen and _starts_a_letter(masked, at)):
            cut = next((each for each in range(at, start, -1) if _starts_a_letter(masked, each)), at)
            yield Piece(start, cut)
            start = cut
    yield Piece(start, end)


def _starts_a_letter(text: str, at: int) -> bool:
    is_joined = text[at] in _JOINERS or text[at - 1] in _JOINERS or text[at - 1] == "\\"
    return not is_joined and unicodedata.category(text[at])[0] != "M"
