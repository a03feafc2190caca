"""Reads the records of WARC and WACZ files, and goes on after a damaged one. warcio passes over damage in silence."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from roundcrawl.errors import InputError
from roundcrawl.net.heads import header_pairs

PIECE_BYTES = 2**16
_MOST_HEAD_BYTES = 2**20
_MOST_BYTES_IN_MEMORY = 2**24  # of one record
_GZIP = b"\x1f\x8b\x08"
_VERSION = re.compile(rb"WARC/[01]\.\d+\r?\n")
_START = re.compile(_GZIP + b"|" + _VERSION.pattern)
_LONGEST_START = 16
# Heritrix ends the name of an unfinished file in .open. A name that starts with a dot is a draft, or macOS's own.
_ARCHIVE_NAME = re.compile(r"[^.].*\.(warc(\.gz)?(\.open)?|wacz)", re.IGNORECASE)


@dataclass(frozen=True)
class WarcRecord:
    """A record that has been read to its end."""

    fields: dict[str, str]  # by names in lower case
    block: IO[bytes]


class _GzipMembers(io.RawIOBase):
    """Inflates gzip members one after another. Unlike GzipFile, it knows where the current one starts."""

    def __init__(self, file: IO[bytes]) -> None:
        self.offset = file.tell()
        self._file, self._inflater, self._input = file, zlib.decompressobj(wbits=31), b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while data := self._input or self._file.read(PIECE_BYTES):
            if self._inflater.eof:
                self.offset, self._inflater = self._file.tell() - len(data), zlib.decompressobj(wbits=31)
            piece = self._inflater.decompress(data, len(buffer))
            self._input = self._inflater.unused_data or self._inflater.unconsumed_tail
            if piece:
                buffer[: len(piece)] = piece
                return len(piece)
        if not self._inflater.eof:
            raise EOFError
        return 0


def find_files(names: Iterable[str]) -> list[Path]:
    """Return the named files, and the archives that lie in or below the named folders, each once."""
    found: list[Path] = []
    for path in map(Path, names):
        try:
            inside = path.rglob("*") if path.is_dir() else ()
            below = sorted(each for each in inside if _ARCHIVE_NAME.fullmatch(each.name) and each.is_file())
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
        if path.is_dir() and not below:
            raise InputError(f"there is no .warc, .warc.gz or .wacz file in or below {path}")
        if not (below or path.is_file()):
            raise InputError(f"{path} is not a file: name WARC or WACZ files on this machine")
        found += below or [path]
    return list(dict.fromkeys(found))


def read_records(path: Path, report: Callable[[str], object]) -> Iterator[WarcRecord]:
    """Yield the whole records of a file, and `report` the first fault of each WARC in it."""
    try:
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                yield from _records_around_damage(file, str(path), report)
                return
            if not zipfile.is_zipfile(file):  # a WACZ stores its WARC files as they are, so their records can be found
                report(f"{path} is cut short at byte {path.stat().st_size:,}. All its whole records were read.")
                yield from _records_around_damage(file, str(path), lambda _: None)
                return
            package = zipfile.ZipFile(file)
            names = [name for name in package.namelist() if name.endswith((".warc", ".warc.gz"))]
            if not names:
                report(f"{path} is a ZIP file with no WARC file in it.")
            for name in names:
                yield from _records_around_damage(package.open(name), f"{name} in {path}", report)
    except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        report(f"{path} cannot be read to its end: {error}.")


def read_head(stream: IO[bytes]) -> bytes:
    """Read a first line and the header fields after it, through the blank line."""
    head = stream.readline(PIECE_BYTES)
    while len(head) < _MOST_HEAD_BYTES and (line := stream.readline(PIECE_BYTES)).strip():
        head += line
    return head


def _records_around_damage(file: IO[bytes], name: str, report: Callable[[str], object]) -> Iterator[WarcRecord]:
    count, faults = 0, []
    offset: int | None = 0
    while offset is not None:
        members = _GzipMembers(file) if _peek(file, offset).startswith(_GZIP) else None
        stream = io.BufferedReader(members, PIECE_BYTES) if members else file
        try:
            while record := _read_record(stream):
                count, offset = count + 1, offset if members else file.tell()
                yield record
            break
        except (ValueError, EOFError, zlib.error) as error:
            offset = members.offset if members else offset
            following = _peek(file, offset)
            if _VERSION.match(following) if members else following.startswith(_GZIP):
                continue  # a plain file and a gzipped one were joined here
            fault = "cut short" if isinstance(error, EOFError) else "damaged"
            faults.append(f"{name} is {fault} after record {count:,}, from byte {offset:,} on")
            offset = _find_start(file, offset + 1)
    if not count:
        report(f"{name} is not a WARC or WACZ file, or not one of its records is whole. Unpack a tar or zst first.")
    elif faults:
        report(f"{faults[0]}. All its whole records were read, {count:,} in all.")


def _peek(file: IO[bytes], offset: int) -> bytes:
    """Go to `offset`, and return the bytes that come next."""
    file.seek(offset)
    start = file.read(_LONGEST_START)
    file.seek(offset)
    return start


def _read_record(stream: IO[bytes]) -> WarcRecord | None:
    while (version := stream.readline(_LONGEST_START)) and not version.strip():
        pass
    if not version:
        return None
    if not _VERSION.match(version):
        raise ValueError
    fields = {name.lower(): value for name, value in header_pairs(version + read_head(stream))}
    block, left = SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY), int(fields.get("content-length", ""))  # noqa: SIM115
    while left > 0:
        if not (piece := stream.read(min(left, PIECE_BYTES))):
            raise EOFError
        left -= block.write(piece)
    if (stream.readline(2) + stream.readline(2)).strip():  # two line ends, unless its length is wrong
        raise ValueError
    block.seek(0)
    return WarcRecord(fields, block)


def _find_start(file: IO[bytes], offset: int) -> int | None:
    """Return the next offset at which a record or a gzip member may start."""
    file.seek(offset)
    window = b""
    while piece := file.read(PIECE_BYTES):
        if found := _START.search(window := window[-_LONGEST_START:] + piece):
            return file.tell() - len(window) + found.start()
    return None
