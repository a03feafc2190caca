"""Seed lists as people and spreadsheets save them, and saved sitemaps."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import webencodings

from roundcrawl.web.inflate import InflateError, inflate_pieces
from roundcrawl.web.seeds.lines import Lines
from roundcrawl.web.seeds.table import Layout, Row, cell_url, doubtful_separator, find_layout, read_rows
from roundcrawl.web.seeds.url import dropped_credentials, has_credentials, seed_url, without_password
from roundcrawl.web.sitemaps.entries import decode_listings
from roundcrawl.web.sitemaps.xml_formats import RawEntry, SitemapError

_MOST_BYTES = 64 * 2**30
_HEAD_BYTES = 4096
_SHOWN_LINES = 50
_SHOWN_CHARACTERS = 80
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or a workbook: unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Office document: save it as CSV",
    b"PAR1": "a Parquet file: export its URLs as CSV",
    b"%PDF-": "a PDF: save its URLs as text",
    b"{\\rtf": "rich text: save it as plain text",
}
# A declaration, a comment or a tag. A plain list may start with a URL in angle brackets.
_STARTS_AS_MARKUP = re.compile(r"\s*<(?:[?!]|(?:\w+:)?[A-Za-z]+[\s>])").match
# A browser puts this sentence above a sitemap, and it is copied along.
_BROWSERS_NOTICE = re.compile(rb"\A(?:\xef\xbb\xbf)?This XML file [^<]*")
_IS_UNDECODED = re.compile("[\ufffd\0]").search  # UTF-32, and UTF-16 with no byte order mark, leave NULs
_NOT_UTF8 = 'has bytes that are not UTF-8: save the list as UTF-8 ("CSV UTF-8" in Excel)'


class SeedList:
    """A plain list or a table of URLs or host names, or a sitemap or feed, gzipped or not.

    Iterate over it once, for normalized URLs in the order of the file, repeats included.
    """

    def __init__(self, pieces: Iterable[bytes], objection: Callable[[str], str | None] = lambda _: None) -> None:
        """`objection` says what is wrong with a URL that is well formed, if anything."""
        self._pieces = pieces
        self._objection = objection
        self._unit = "line"
        self._left_out: list[str] = []
        self._left_out_count = 0
        self._undecoded = 0
        self._damage: str | None = None
        self._first_with_credentials = ""
        self._with_credentials = 0
        self._doubtful_separator: str | None = None
        self.count = 0

    def __iter__(self) -> Iterator[str]:
        head, pieces = _peek(inflate_pieces(self._pieces, _MOST_BYTES))
        head = _BROWSERS_NOTICE.sub(b"", head)
        if advice := next((advice for magic, advice in _OTHER_FORMATS.items() if head.startswith(magic)), None):
            self._damage = f"the list is {advice}"
        elif _STARTS_AS_MARKUP(webencodings.decode(head[:_HEAD_BYTES], "utf-8")[0]):
            yield from self._from_sitemap(chain([head], pieces))
        else:
            yield from self._from_lines(Lines(chain([head], pieces)))

    @property
    def is_whole(self) -> bool:
        """Whether everything so far could be decoded and read, even if some lines were not seeds."""
        return not (self._undecoded or self._damage)

    @property
    def problems(self) -> list[str]:
        """Messages on what has been read so far: the lines that gave no seed, and what is doubtful."""
        found = [*self._left_out]
        if (more := self._left_out_count - _SHOWN_LINES) > 0:
            found.append(f"{more:,} more {'lines' if self._unit == 'line' else 'entries'} were left out too")
            if self._undecoded:
                found.append(f"each of {self._undecoded:,} of those left out {_NOT_UTF8}")
        if self._with_credentials:
            found.append(dropped_credentials(self._first_with_credentials, self._with_credentials))
        if self.count and (separator := self._doubtful_separator):
            found.append(f"the {separator!r} in each line was read as part of its URL: add a header if this is a table")
        return [*found, self._damage] if self._damage else found

    def _from_lines(self, lines: Lines) -> Iterator[str]:
        blocks = iter(lines)
        if first := next(blocks, []):
            # A seed that could not be decoded must not pass for a header, or hide its column.
            layout = find_layout([line.replace("\ufffd", "x") for line in first])
            self._doubtful_separator = doubtful_separator(first, layout)
            for row in read_rows(chain(first, chain.from_iterable(blocks)), layout.separator):
                if row.line_number > layout.header_line:
                    yield from self._urls_in(row, layout)
        self._damage = lines.damage and f"the rest of the list was not read: {lines.damage}"

    def _urls_in(self, row: Row, layout: Layout) -> Iterator[str]:
        cells = row.cells
        # A line added to a table by hand often has the seed and nothing else.
        if layout.column is not None and len(cells) > 1:
            cells = cells[layout.column : layout.column + 1]
            if not any(cells):
                self._leave_out(row.line_number, f"{_shown(row.lines[0])} has no URL or host name")
        for cell in filter(None, cells):
            if (url := cell_url(cell, layout.separator)) is None:
                self._refuse(row.line_number, cell, "is not a URL or host name")
            elif self._take(row.line_number, cell, url):
                yield url

    def _from_sitemap(self, pieces: Iterator[bytes]) -> Iterator[str]:
        self._unit = "entry"
        try:
            for number, listing in enumerate(decode_listings(pieces, None), 1):
                if (url := self._url_of(number, listing)) and self._take(number, listing.address, url):
                    yield url
        except (InflateError, SitemapError) as error:
            self._damage = f"{'the rest of ' if self.count else ''}the file was not read as a sitemap: {error}"

    def _url_of(self, number: int, listing: RawEntry) -> str | None:
        url = None if _IS_UNDECODED(listing.address) else seed_url(listing.url(None) or "")
        if url is None:
            self._refuse(number, listing.address, "is not a full URL")
        return url

    def _take(self, number: int, written: str, url: str) -> bool:
        if problem := self._objection(url):
            self._leave_out(number, f"cannot take {_shown(written)}: {problem}")
            return False
        if has_credentials(written):
            self._with_credentials += 1
            self._first_with_credentials = self._first_with_credentials or url
        self.count += 1
        return True

    def _refuse(self, number: int, written: str, problem: str) -> None:
        if _IS_UNDECODED(written):
            self._undecoded += 1
            written, problem = written.replace("\0", ""), _NOT_UTF8
        self._leave_out(number, f"{_shown(written)} {problem}")

    def _leave_out(self, number: int, problem: str) -> None:
        self._left_out_count += 1
        if self._left_out_count <= _SHOWN_LINES:
            self._left_out.append(f"{self._unit} {number}: {problem}")


def _peek(pieces: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Split off the first bytes. An error within them is raised by the rest, so that what precedes it is read."""

    def fail(error: InflateError) -> Iterator[bytes]:
        yield b""
        raise error

    head = b""
    try:
        while len(head) < _HEAD_BYTES and (piece := next(pieces, None)) is not None:
            head += piece
    except InflateError as error:
        return head, fail(error)
    return head, pieces


def _shown(text: str) -> str:
    text = without_password(text)
    return repr(text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "...")
