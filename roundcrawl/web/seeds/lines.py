"""The lines of a seed list, from bytes that arrive in pieces."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

import chardet

from roundcrawl.web.inflate import InflateError, inflate_pieces

BLOCK_BYTES = 2**20
_MOST_BYTES = 64 * 2**30
_LONGEST_LINE_BYTES = 64 * 2**20
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or a workbook: unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Office document: save it as CSV",
    b"PAR1": "a Parquet file: export its URLs as CSV",
    b"%PDF-": "a PDF: save its URLs as text",
    b"{\\rtf": "rich text: save it as plain text",
}


class GuessedLine(str):
    """A line that is not in Unicode."""

    encoding: str


class Lines:
    """Gives them in blocks. Afterwards `damage` says why they ended early, if they did."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = pieces
        self.damage: str | None = None

    def __iter__(self) -> Iterator[list[str]]:
        pieces, head = self._inflated(), b""
        while len(head) < BLOCK_BYTES and (piece := next(pieces, None)) is not None:
            head += piece
        if advice := next((advice for magic, advice in _OTHER_FORMATS.items() if head.startswith(magic)), None):
            self.damage = f"the list is {advice}"
            return
        pieces = chain([head], pieces)
        if (encoding := _detect(head)).lower().startswith(("utf-16", "utf-32")):  # whose line ends are no single bytes
            pieces = (text.encode() for text in codecs.iterdecode(pieces, encoding, "replace"))
        yield from map(_decoded, self._whole_lines(pieces))

    def _inflated(self) -> Iterator[bytes]:
        try:
            yield from inflate_pieces(self._pieces, _MOST_BYTES)
        except InflateError as error:
            self.damage = f"the rest of the list was not read: {error}"

    def _whole_lines(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        rest = b""
        for piece in pieces:
            rest += piece
            # A CR at the very end may be half of a CR LF.
            if len(rest) >= BLOCK_BYTES and (end := max(rest.rfind(b"\n"), rest.rfind(b"\r", 0, -1)) + 1):
                yield rest[:end]
                rest = rest[end:]
            if len(rest) > _LONGEST_LINE_BYTES:
                self.damage = f"the rest of the list was not read: a line is over {_LONGEST_LINE_BYTES >> 20} MiB long"
                return
        if self.damage:  # half a URL is another URL
            rest = rest[: max(rest.rfind(b"\n"), rest.rfind(b"\r")) + 1]
        yield rest.removesuffix(b"\x1a")  # the end-of-file mark that `copy` adds on Windows


def _decoded(block: bytes) -> list[str]:
    encoding = _detect(block)
    return [line.decode() if line.isascii() else _line(line, encoding) for line in block.splitlines()]


def _line(data: bytes, encoding: str) -> str:
    """Lists are often joined, so each brings its BOM, and one in UTF-8 may follow one that is not."""
    if not encoding.lower().startswith("utf-8"):
        encoding = _detect(data, among=["utf-8", encoding])
    text = data.decode(encoding, "replace").replace("\ufeff", "")
    if encoding.lower().startswith("utf"):
        return text
    line = GuessedLine(text)
    line.encoding = encoding
    return line


def _detect(data: bytes, among: list[str] | None = None) -> str:
    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        include_encodings=among,
        no_match_encoding=among[-1] if among else "cp1252",
    )
    return found["encoding"] or "utf-8"
