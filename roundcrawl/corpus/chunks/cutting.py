"""Cuts one document's Markdown into chunks. No I/O.

A section that fits is a chunk. A longer one keeps those chunks of its last version that are still there word for
word, and only the text between them is packed anew. Packing from the top would let one added sentence move every
later cut.
"""

import hashlib
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from roundcrawl.corpus.chunks.pieces import pieces
from roundcrawl.corpus.chunks.sections import Section, sections
from roundcrawl.corpus.chunks.starts import Piece

_MOST_ALIKE = 100  # earlier chunks with one opening that are tried
_SLACK = 1.2  # above the mean length, when a stretch is packed evenly


class Chunk(NamedTuple):
    chunk_id: str
    headings: tuple[str, ...]
    anchor: str
    markdown: str


def cut(url: str, markdown: str, anchors: Sequence[str], limit: int, earlier: Iterable[str] = ()) -> list[Chunk]:
    """`earlier` is the Markdown of the chunks that the document has had so far, if they were cut to the same limit."""
    known = _Earlier(earlier, markdown, limit)
    chunks, seen = [], dict[str, int]()
    for section in sections(markdown, anchors):
        parts = [section.markdown] if len(section.markdown) <= limit else _parts(section, limit, known)
        for text in filter(str.strip, parts):
            repeats = seen[text] = seen.get(text, -1) + 1
            chunk_id = hashlib.sha256(f"{url}\0{repeats}\0{text}".encode()).hexdigest()[:32]
            chunks.append(Chunk(chunk_id, section.headings, section.anchor, text))
    return chunks


class _Earlier:
    """Finds the chunks of the last version in this one."""

    def __init__(self, texts: Iterable[str], document: str, limit: int) -> None:
        self._document, self._least_repeated = document, limit // 4
        self.texts = sorted(set(texts))

    def end_of_one_at(self, piece: Piece, markdown: str, ends: Container[int]) -> int | None:
        """A short text that recurs, such as "New in version 3.8.", is no sign that a chunk was here."""
        for first in filter(None, (piece.marked, piece)):
            for text in sorted(self._starting_with(first.header + markdown[first.start : first.end]), key=len)[::-1]:
                end = first.start + len(text) - len(first.header)
                is_here = end in ends and text == piece.text_to(end, markdown)
                if is_here and (len(text) >= self._least_repeated or self._document.count(text) < 2):
                    return end
        return None

    def _starting_with(self, opening: str) -> Iterator[str]:
        first = bisect_left(self.texts, opening)
        return takewhile(lambda text: text.startswith(opening), self.texts[first : first + _MOST_ALIKE])


def _parts(section: Section, limit: int, earlier: _Earlier) -> Iterator[str]:
    markdown, all_pieces = section.markdown, pieces(section.masked, limit)
    if not earlier.texts:
        yield from _packed(markdown, all_pieces, limit)
        return
    ends = {piece.end for piece in all_pieces}
    loose: list[Piece] = []
    done = 0
    for piece in all_pieces:
        if piece.start < done:
            continue
        if end := earlier.end_of_one_at(piece, markdown, ends):
            yield from _packed(markdown, loose, limit)
            yield piece.text_to(end, markdown)
            loose, done = [], end
        else:
            loose.append(piece)
    yield from _packed(markdown, loose, limit)


def _packed(markdown: str, loose: Sequence[Piece], limit: int) -> list[str]:
    """In as few chunks as can be, and of like lengths if that takes no more."""
    fewest = _filled(markdown, loose, limit)
    if len(fewest) < 2:
        return fewest
    even = _filled(markdown, loose, min(limit, int(_SLACK * sum(map(len, fewest)) / len(fewest))))
    return even if len(even) == len(fewest) else fewest


def _filled(markdown: str, loose: Sequence[Piece], limit: int) -> list[str]:
    runs: list[list[Piece]] = []  # each with its first and last piece
    for piece in loose:
        if runs and runs[-1][0].length_to(piece.end) <= limit:
            runs[-1][1] = piece
        else:
            runs.append([piece, piece])
    return [first.text_to(last.end, markdown) for first, last in runs]
