"""Seed lists as people and spreadsheets save them."""

from collections.abc import Callable
from dataclasses import dataclass

import chardet

from roundcrawl.web.inflate import InflateError, inflate
from roundcrawl.web.seeds.table import cell_url, doubtful_separator, find_layout, read_rows

MAX_SEED_LIST_BYTES = 512 * 1024 * 1024

_SHOWN_CHARACTERS = 80
_ENCODINGS = chardet.EncodingEra.MODERN_WEB
_SAVE_AS_UTF8 = 'save the list as UTF-8 ("CSV UTF-8" in Excel)'
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or a workbook: unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Office document: save it as CSV",
    b"PAR1": "a Parquet file: export its URLs as CSV",
    b"%PDF-": "a PDF: save its URLs as text",
    b"{\\rtf": "rich text: save it as plain text",
}


@dataclass(frozen=True)
class SeedList:
    """Normal URLs in the order of the file, each once, and a message for each line that gave none or is in doubt."""

    urls: list[str]
    problems: list[str]


def read_seeds(data: bytes, objection: Callable[[str], str | None] = lambda _: None) -> SeedList:
    """Read a plain list or a table of URLs or host names, in any usual encoding, gzipped or not.

    `objection` says what is wrong with a URL that is well formed, if anything.
    """
    content = bytearray()
    damage = []
    try:
        for chunk in inflate(data, MAX_SEED_LIST_BYTES):
            content += chunk
    except InflateError as error:
        damage.append(f"the rest of the list was not read: {error}")
    for magic, advice in _OTHER_FORMATS.items():
        if content.startswith(magic):
            return SeedList([], [f"the list is {advice}"])
    found = chardet.detect(content, encoding_era=_ENCODINGS, max_bytes=len(content) + 1, prefer_superset=True)
    encoding = found["encoding"] or "utf-8"
    # The Ctrl-Z is the end-of-file mark that `copy` adds on Windows, and joined files bring a BOM each.
    text = content.decode(encoding, "replace").replace("\ufeff", "").removesuffix("\x1a")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if damage:
        lines[-1] = ""  # Half a URL is another URL.
    seeds = _read_lines(lines, encoding, objection)
    return SeedList(seeds.urls, seeds.problems + damage)


def _read_lines(lines: list[str], encoding: str, objection: Callable[[str], str | None]) -> SeedList:
    layout = find_layout(lines)
    urls: dict[str, None] = {}
    problems, guessed = [], []
    for row in read_rows(lines, layout.separator):
        if row.line_number <= layout.header_line:
            continue
        cells = row.cells if layout.column is None else row.cells[layout.column : layout.column + 1]
        # A line added to a table by hand often has the seed and nothing else.
        if len(row.cells) == 1:
            cells = row.cells
        if not any(cells):
            problems.append(f"line {row.line_number}: {_shown(lines[row.line_number - 1])} has no URL or host name")
        for cell in filter(None, cells):
            if "\ufffd" in cell:
                problems.append(f"line {row.line_number}: {_shown(cell)} has lost a character: {_SAVE_AS_UTF8}")
            elif not (url := cell_url(cell, layout.separator)):
                problems.append(f"line {row.line_number}: {_shown(cell)} is not a URL or host name")
            elif problem := objection(url):
                problems.append(f"line {row.line_number}: cannot take {_shown(cell)}: {problem}")
            else:
                urls[url] = None
                if not cell.isascii() and not encoding.lower().startswith("utf"):
                    guessed.append(f"line {row.line_number}: {_shown(cell)}")
    if guessed:
        others = f", as were {len(guessed) - 1:,} more" if len(guessed) > 1 else ""
        problems.insert(0, f"{guessed[0]} was read as {encoding}{others}: if that is wrong, {_SAVE_AS_UTF8}")
    if urls and (separator := doubtful_separator(lines, layout)):
        problems.append(f"the {separator!r} in each line was read as part of its URL: add a header if this is a table")
    return SeedList(list(urls), problems)


def _shown(text: str) -> str:
    return repr(text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "...")
