"""Makes a chunk that starts within a line or a list item read by itself as it does in its document."""

import re
import sys
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from roundcrawl.corpus.chunks.sections import CODE

_QUOTE = "> "
_MARKER = re.compile(r"> |[-+] |\d+[.)] ")
_LINE_WITH_TEXT = re.compile(r"^[ >]*+.+", re.MULTILINE)
# It ends where a backslash has to go.
_BLOCK_SIGN = re.compile(r"(?am)(?=>|(?:#{1,6}|[-+*])(?:\s|$)|--[- \t]*$|\*\*[* ]*$)|\d{1,9}(?=[.)](?:\s|$))")
_CODE_INDENT = " " * 4


class Piece(NamedTuple):
    """A stretch of a section that is not cut, and how a chunk that starts with it opens."""

    start: int
    end: int
    header: str = ""  # goes before it: its table's header, or an escape
    reach: int = sys.maxsize  # a chunk that ends later opens with `marked` instead
    marked: "Piece | None" = None  # the same, with the markers of the list items that it is in

    def opening(self, end: int) -> "Piece":
        """The form of this piece for a chunk that ends at `end`."""
        return self.marked if self.marked and end > self.reach else self

    def length_to(self, end: int) -> int:
        """Return the length of a chunk from this piece up to `end`."""
        first = self.opening(end)
        return len(first.header) + end - first.start

    def text_to(self, end: int, markdown: str) -> str:
        """Return the Markdown of a chunk from this piece up to `end`."""
        first = self.opening(end)
        return first.header + markdown[first.start : end]


@dataclass
class _Container:
    """A quote or a list item."""

    marker: str
    indent: str  # of the lines that continue it
    reach: int = sys.maxsize  # of a chunk that lacks the marker


class _Line(NamedTuple):
    start: int
    end: int
    containers: list[_Container]  # from the outside in
    continued: int  # how many of them an earlier line has opened


def needs_escape(masked: str, start: int, end: int) -> bool:
    """Whether this stretch lies within a line, and would be a heading, a quote or the like at the start of one."""
    return masked[start - 1 : start] not in ("", "\n") and _BLOCK_SIGN.match(masked, start, end) is not None


def with_context(pieces: Iterable[Piece], masked: str) -> Iterator[Piece]:
    """Give each piece the escape and the markers that it needs."""
    lines: list[_Line] = []
    for piece in pieces:
        is_within_line = masked[piece.start - 1 : piece.start] not in ("", "\n")
        if not is_within_line and masked[piece.start] not in " >\n":  # it continues no list item or quote
            yield piece
            continue
        lines = lines or list(_lines(masked))
        line = lines[bisect_right(lines, piece.start, key=attrgetter("start")) - 1] if lines else None
        if is_within_line:
            piece = _escaped(piece, masked)
        if piece.start < piece.end:
            yield _with_markers(piece, line, is_within_line) if line and line.containers else piece


def _with_markers(piece: Piece, line: _Line, is_within_line: bool) -> Piece:
    unopened = line.containers if is_within_line else line.containers[: line.continued]
    markers = "".join(each.marker for each in unopened)
    if _CODE_INDENT in "".join(each.indent for each in unopened).replace(_QUOTE, ">"):
        reach = line.end if is_within_line else 0  # so deep a line would be read as indented code
    else:
        reach = min((each.reach for each in unopened), default=piece.reach)
    if is_within_line:
        marked = Piece(piece.start, piece.end, markers + piece.header)
    elif piece.header:
        marked = Piece(piece.start, piece.end, markers + piece.header[len(markers) :])
    else:
        marked = Piece(piece.start + len(markers), piece.end, markers)
    return Piece(piece.start, piece.end, piece.header, reach, marked)


def _escaped(piece: Piece, masked: str) -> Piece:
    start = piece.end - len(masked[piece.start : piece.end].lstrip(" \t"))
    if sign := _BLOCK_SIGN.match(masked, start, piece.end):
        return piece._replace(start=sign.end(), header=f"{sign[0]}\\")
    return piece if start == piece.start else piece._replace(start=start)


def _lines(masked: str) -> Iterator[_Line]:
    """Yield each line with the quotes and list items that it is in.

    CommonMark 5.3: "2." cannot interrupt a paragraph. After an item that lacks its marker, the next ones are read as
    text, which does harm from the first line that opens with code or is indented like it.
    """
    last, ended = _Line(0, 0, [], 0), list[_Container]()
    for line in _LINE_WITH_TEXT.finditer(masked):
        at, containers = line.start(), []
        for container in last.containers:
            if not masked.startswith(container.indent, at):
                break
            containers.append(container)
            at += len(container.marker)
        continued = len(containers)
        while marker := _MARKER.match(masked, at):
            containers.append(_Container(marker[0], _QUOTE if marker[0] == _QUOTE else " " * len(marker[0])))
            at = marker.end()
        margin = masked[line.start() : at]
        follows_text = line.start() == last.end + 1 and masked[last.end - 1] != CODE
        if follows_text and margin.lstrip(" >")[:1].isdigit():
            ended += last.containers[continued:]
        if _CODE_INDENT in margin or (containers[continued:] and masked.startswith(CODE, at)):
            while ended:
                ended.pop().reach = line.start()
        last = _Line(line.start(), line.end(), containers, continued)
        yield last
