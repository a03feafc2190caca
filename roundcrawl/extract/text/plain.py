"""Finds the structure that plain text shows by its layout: underlined headings, and code or tables set with spaces."""

import re
from collections.abc import Iterator
from textwrap import dedent

from roundcrawl.extract.markdown import as_paragraphs, code_part, heading_part
from roundcrawl.extract.parts import Part

_BLANK_LINES = re.compile(r"\n\s*\n")
_UNDERLINED = re.compile(r"(?:[-=~*^#]{3,} *\n)?(.*\w.*)\n *(([-=~*^#])\3{2,}) *(?:\n|\Z)")
_COLUMN_GAP = re.compile(r"[^\s.](?: {3,}|\t+)\S")
_OPENS_CODE = re.compile(r"[:{(\[]\n[ \t]")
_LIST_ITEM = re.compile(r"\s*(?:[-*+\u2022]|\(?\w{1,3}[.)])\s")


def read_plain_text(text: str) -> Iterator[Part]:
    """Yield a part for each run of lines."""
    levels: dict[str, int] = {}  # by the sign that underlines, in the order in which they first appear
    for block in _BLANK_LINES.split(text):
        block = dedent(block).lstrip("\n").rstrip()
        if (heading := _UNDERLINED.match(block)) and _is_heading(heading[1].strip(), heading[2]):
            yield heading_part(" ".join(heading[1].split()), levels.setdefault(heading[3], len(levels) + 1))
            block = dedent(block[heading.end() :])
        if _is_laid_out(block):
            yield code_part(block)
        elif block.strip():
            yield Part(block.strip(), as_paragraphs(block))


def _is_heading(line: str, underline: str) -> bool:
    """The line under a table's header, or one across the page, is no underline."""
    return len(line) <= 2 * len(underline) <= 4 * len(line) + 20 and not _COLUMN_GAP.search(line)


def _is_laid_out(block: str) -> bool:
    """Whether the spaces mean something. Those of a list, or of a paragraph's first line, do not."""
    lines = block.split("\n")
    if any(map(_LIST_ITEM.match, lines)):
        return False
    indents = {len(line) - len(line.lstrip()) for line in lines[1:]}
    has_columns = sum(_COLUMN_GAP.search(line) is not None for line in lines) > max(1, len(lines) // 2)
    return has_columns or len(indents) > 1 or _OPENS_CODE.search(block) is not None
