"""Seed lists as people and spreadsheets save them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from roundcrawl.web.seeds.lines import GuessedLine, Lines
from roundcrawl.web.seeds.table import Layout, Row, cell_url, doubtful_separator, find_layout, read_rows

_SHOWN_LINES = 50
_SHOWN_CHARACTERS = 80
_SAVE_AS_UTF8 = 'save the list as UTF-8 ("CSV UTF-8" in Excel)'


class SeedList:
    """A plain list or a table of URLs or host names, in any usual encoding, gzipped or not.

    It can be gone through once, and gives normal URLs in the order of the file, repeats included.
    """

    def __init__(self, pieces: Iterable[bytes], objection: Callable[[str], str | None] = lambda _: None) -> None:
        """`objection` says what is wrong with a URL that is well formed, if anything."""
        self._lines = Lines(pieces)
        self._objection = objection
        self._left_out: list[str] = []
        self._left_out_count = 0
        self._first_guess = ""
        self._guesses = 0
        self._doubtful_separator: str | None = None
        self.count = 0

    def __iter__(self) -> Iterator[str]:
        blocks = iter(self._lines)
        if not (first := next(blocks, [])):
            return
        layout = find_layout(first)
        self._doubtful_separator = doubtful_separator(first, layout)
        for row in read_rows(chain(first, chain.from_iterable(blocks)), layout.separator):
            if row.line_number > layout.header_line:
                yield from self._urls_in(row, layout)

    @property
    def problems(self) -> list[str]:
        """Of what has been read: the lines that gave no seed, and what is in doubt."""
        found = []
        if self._guesses:
            others = f", as were {self._guesses - 1:,} more" if self._guesses > 1 else ""
            found.append(f"{self._first_guess}{others}: if that is wrong, {_SAVE_AS_UTF8}")
        found += self._left_out
        if self._left_out_count > _SHOWN_LINES:
            found.append(f"{self._left_out_count - _SHOWN_LINES:,} more lines were left out too")
        if self.count and (separator := self._doubtful_separator):
            found.append(f"the {separator!r} in each line was read as part of its URL: add a header if this is a table")
        return [*found, self._lines.damage] if self._lines.damage else found

    def _urls_in(self, row: Row, layout: Layout) -> Iterator[str]:
        cells = row.cells
        # A line added to a table by hand often has the seed and nothing else.
        if layout.column is not None and len(cells) > 1:
            cells = cells[layout.column : layout.column + 1]
            if not any(cells):
                self._leave_out(row, f"{_shown(row.lines[0])} has no URL or host name")
        for cell in filter(None, cells):
            if "\ufffd" in cell:
                self._leave_out(row, f"{_shown(cell)} has lost a character: {_SAVE_AS_UTF8}")
            elif not (url := cell_url(cell, layout.separator)):
                self._leave_out(row, f"{_shown(cell)} is not a URL or host name")
            elif problem := self._objection(url):
                self._leave_out(row, f"cannot take {_shown(cell)}: {problem}")
            else:
                if not cell.isascii():
                    self._note_guess(row, cell)
                self.count += 1
                yield url

    def _leave_out(self, row: Row, problem: str) -> None:
        self._left_out_count += 1
        if self._left_out_count <= _SHOWN_LINES:
            self._left_out.append(f"line {row.line_number}: {problem}")

    def _note_guess(self, row: Row, cell: str) -> None:
        if line := next((line for line in row.lines if isinstance(line, GuessedLine)), None):
            self._guesses += 1
            if not self._first_guess:
                self._first_guess = f"line {row.line_number}: {_shown(cell)} was read as {line.encoding}"


def _shown(text: str) -> str:
    return repr(text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "...")
