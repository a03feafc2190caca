"""Writes blocks as parts. All of a file's text is escaped here, so none of it is read as Markdown or HTML."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from roundcrawl.extract.markdown import code_part, escape, escape_start, heading_part, table_markdown
from roundcrawl.extract.parts import Part, PartKind
from roundcrawl.extract.pdf.layout import Block, Kind
from roundcrawl.extract.pdf.pages import Line
from roundcrawl.extract.pdf.words import Vocabulary

_NUMBERED = re.compile(r"[0-9]{1,9}[.)]")
_MOST_INDENT = 80
_LEAST_NESTING = 8  # points. "10." starts a little further left than "9."


def write_parts(blocks: Sequence[Block], vocabulary: Vocabulary) -> Iterator[Part]:
    """Yield a part for each block, and one for each list on a page."""
    for (kind, page), run in groupby(blocks, lambda block: (block.kind, block.page)):
        if kind is Kind.ITEM:
            items = list(run)
            written = [(_write_list(items, vocabulary), items[-1])]
        else:
            written = [(_write_block(block, vocabulary), block) for block in run]
        for part, last in written:
            yield part._replace(page=page, overflow=len(escape(vocabulary.mend(last.overflow))))


def _write_block(block: Block, vocabulary: Vocabulary) -> Part:
    if block.kind is Kind.TABLE:
        rows = [[vocabulary.mend(cell) for cell in row] for row in block.rows]
        markdown = table_markdown((map(escape, row) for row in rows), len(rows[0]))
        return Part("\n".join(map("\t".join, rows)), markdown, PartKind.TABLE)
    if block.kind is Kind.CODE:
        return code_part(_write_code(block.lines) if block.lines else block.text.strip("\n"))
    text = vocabulary.mend(block.text)
    return heading_part(text, block.level) if block.kind is Kind.HEADING else Part(text, escape_start(escape(text)))


def _write_code(lines: Sequence[Line]) -> str:
    left = min(line.left for line in lines)

    def indented(line: Line) -> str:
        return " " * min(round((line.left - left) / line.pitch), _MOST_INDENT) + line.text

    code = [indented(lines[0])]
    for last, line in pairwise(lines):
        code += [""] * (last.y - line.y > 1.9 * line.size) + [indented(line)]
    return "\n".join(code)


def _write_list(items: Sequence[Block], vocabulary: Vocabulary) -> Part:
    texts, lines = [], []
    open_items: list[tuple[float, int]] = []  # where each starts, and the width of its marker
    for item in items:
        text = vocabulary.mend(item.text)
        is_numbered = _NUMBERED.fullmatch(item.marker)
        marker, text = (item.marker, text) if is_numbered else ("-", f"{item.marker} {text}".strip())
        left = item.lines[0].left if item.lines else open_items[-1][0] if open_items else 0
        open_items = [each for each in open_items if each[0] < left - _LEAST_NESTING]
        lines.append(f"{' ' * sum(width for _, width in open_items)}{marker} {escape_start(escape(text))}")
        texts.append(f"{marker} {text}" if is_numbered else text)
        open_items.append((left, len(marker) + 1))
    return Part("\n".join(texts), "\n".join(lines))
