"""Cuts one document into chunks. No I/O.

A section that fits is a chunk. A longer one keeps those chunks of its last version that are still there word for
word, and only the text between them is packed anew. Packing from the top would let one added sentence move every
later cut.

In a file with pages, every section is treated in that way, and each page is packed by itself. So a new chunk lies on
the page that it cites, while one that a new edition has pushed over the end of a page stays as it was.
"""

import hashlib
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, repeat, takewhile

from roundcrawl.corpus.chunks.pieces import split_pieces
from roundcrawl.corpus.chunks.sections import Section, split_sections
from roundcrawl.corpus.chunks.starts import Piece
from roundcrawl.extract.parts import Part, markdown_of

_MOST_ALIKE = 100  # earlier chunks with one opening that are tried
_SLACK = 1.2  # above the mean length, when a stretch is packed evenly
_Run = tuple[Piece, int]  # the first piece of a chunk, and the offset at which the chunk ends


@dataclass(frozen=True)
class Chunk:
    """A piece of a document's Markdown, for an index. One that has only moved to another page stays equal."""

    chunk_id: str
    headings: tuple[str, ...]
    anchor: str
    markdown: str
    page: int | None = field(default=None, compare=False)  # the one that it starts on; it takes the place of an anchor
    is_comment: bool = False


def cut(
    url: str, parts: Sequence[Part], limit: int, earlier: Iterable[str] = (), comments: Sequence[Part] = ()
) -> list[Chunk]:
    """Cut a document into chunks. `earlier` is the Markdown of its last chunks, if they were cut to the same limit."""
    known = _EarlierChunks(earlier, markdown_of(parts), limit)
    chunks, seen = [], dict[str, int]()
    sections = chain(zip(split_sections(parts), repeat(False)), zip(split_sections(comments), repeat(True)))
    for section, is_comment in sections:
        markdown = section.markdown
        is_whole = len(markdown) <= limit and not any(part.page for part in section.parts)
        for first, end in [(Piece(0, len(markdown)), len(markdown))] if is_whole else _runs(section, limit, known):
            if (text := first.text_to(end, markdown)).strip():
                repeats = seen[text] = seen.get(text, -1) + 1
                chunk_id = hashlib.sha256(f"{url}\0{repeats}\0{text}".encode()).hexdigest()[:32]
                page = section.page_at(first.start)
                chunks.append(Chunk(chunk_id, section.headings, "" if page else section.anchor, text, page, is_comment))
    return chunks


class _EarlierChunks:
    """Finds the chunks of the last version in this one."""

    def __init__(self, texts: Iterable[str], document: str, limit: int) -> None:
        self._document, self._least_repeated = document, limit // 4
        self.texts = sorted(set(texts))

    def end_of_one_at(self, piece: Piece, markdown: str, ends: Container[int]) -> int | None:
        """Return the end of an earlier chunk that starts with this piece, if there is one.

        A short text that recurs, such as "New in version 3.8.", is no sign that a chunk was here.
        """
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


def _runs(section: Section, limit: int, earlier: _EarlierChunks) -> list[_Run]:
    pieces = split_pieces(section, limit)
    ends = {piece.end for piece in pieces}
    runs: list[_Run] = []
    loose: list[Piece] = []
    done = 0
    for piece in pieces:
        if piece.start < done:
            continue
        if earlier.texts and (end := earlier.end_of_one_at(piece, section.markdown, ends)):
            runs += [*_pack_by_page(section, loose, limit), (piece, end)]
            loose, done = [], end
        else:
            loose.append(piece)
    return runs + _pack_by_page(section, loose, limit)


def _pack_by_page(section: Section, pieces: Sequence[Piece], limit: int) -> list[_Run]:
    if not any(part.page for part in section.parts):
        return _pack(pieces, limit)
    pages = groupby(pieces, lambda piece: section.page_at(piece.start))
    return [run for _, own in pages for run in _pack(list(own), limit)]


def _pack(pieces: Sequence[Piece], limit: int) -> list[_Run]:
    """Make as few chunks as possible, and of like lengths if that takes no more of them."""
    fewest = _fill(pieces, limit)
    if len(fewest) < 2:
        return fewest
    total = sum(first.length_to(end) for first, end in fewest)
    even = _fill(pieces, min(limit, int(_SLACK * total / len(fewest))))
    return even if len(even) == len(fewest) else fewest


def _fill(pieces: Sequence[Piece], limit: int) -> list[_Run]:
    runs: list[_Run] = []
    for piece in pieces:
        if runs and runs[-1][0].length_to(piece.end) <= limit:
            runs[-1] = (runs[-1][0], piece.end)
        else:
            runs.append((piece, piece.end))
    return runs
