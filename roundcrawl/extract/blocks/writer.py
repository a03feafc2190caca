"""Writes the blocks that were kept as the parts of a document, each in plain text and in Markdown."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from turbohtml import Element

from roundcrawl.extract.blocks.anchors import anchor_of
from roundcrawl.extract.blocks.code import language_of
from roundcrawl.extract.blocks.inline import Inline
from roundcrawl.extract.blocks.outline import HEADING_LEVELS, Block, Outline
from roundcrawl.extract.blocks.tables import cells_by_column, is_data_table
from roundcrawl.extract.markdown import HARD_BREAK, code_block, code_span, escape_start
from roundcrawl.extract.parts import Part, PartKind

_LISTS = ("ul", "ol", "menu")
_NESTING = frozenset({*_LISTS, "li", "blockquote", "table", "td", "th"})
_DEEPEST = 16
_STRESS = ("strong", "emphasis")


class Writer:
    def __init__(self, outline: Outline, inline: Inline) -> None:
        self._outline, self._boxes, self._inline = outline, outline.boxes, inline
        self._paths: dict[int, tuple[int, ...]] = {0: ()}
        self._with_heading: set[int] = set()

    def parts(self, blocks: Sequence[Block]) -> list[Part]:
        for block in blocks:
            if block.text and self._outline.tag_of(block) in HEADING_LEVELS:
                number = block.box
                while number not in self._with_heading:
                    self._with_heading.add(number)
                    number = self._boxes[number].parent
        return list(self._flow(blocks, 0))

    def _path(self, number: int) -> tuple[int, ...]:
        """The lists, items, quotes, tables and cells that a box is written in, from the outside in."""
        path = self._paths.get(number)
        if path is None:
            box = self._boxes[number]
            path = self._path(box.parent)
            if box.tag in _NESTING and len(path) < _DEEPEST and self._nests(number, path):
                path = (*path, number)
            self._paths[number] = path
        return path

    def _nests(self, number: int, path: tuple[int, ...]) -> bool:
        """A list or quote with headings in it lays out posts or cards, whose headings belong at the top level."""
        tag, around = self._boxes[number].tag, self._boxes[path[-1]].tag if path else None
        if around in ("td", "th"):
            return False
        if tag in ("td", "th") or around == "table":
            return tag in ("td", "th") and around == "table"
        if tag == "table":
            return is_data_table(self._outline, number)
        return around in _LISTS if tag == "li" else number not in self._with_heading

    def _flow(self, blocks: Sequence[Block], depth: int) -> Iterator[Part]:
        for outer, members in self._grouped(blocks, depth):
            if outer is None:
                for role, lines in groupby(members, lambda block: self._boxes[block.box].role):
                    yield from self._leaves(role, list(lines))
            elif self._boxes[outer].tag == "table":
                yield from self._table(outer, members, depth + 1)
            elif self._boxes[outer].tag == "blockquote":
                quoted = list(self._flow(members, depth + 1))
                lines_ = "\n\n".join(part.markdown for part in quoted).split("\n")
                yield Part(
                    _text_of(quoted, "\n\n"),
                    "\n".join(f"> {line}" if line else ">" for line in lines_),
                    _kind_of(quoted),
                )
            else:
                yield self._list(outer, members, depth + 1)

    def _grouped(self, blocks: Sequence[Block], depth: int) -> Iterator[tuple[int | None, list[Block]]]:
        for outer, members in groupby(blocks, lambda block: self._path(block.box)[depth : depth + 1]):
            yield (outer[0] if outer else None), list(members)

    def _leaves(self, role: int, blocks: list[Block]) -> Iterator[Part]:
        box = self._boxes[role]
        text = " ".join(block.text for block in blocks if block.text)
        if box.tag in HEADING_LEVELS and text:
            level = HEADING_LEVELS[box.tag]
            line = self._line(blocks, (*_STRESS, "local", "image"))
            line = line[:-1] + "\\#" if line.endswith("#") else line
            anchor = anchor_of(self._outline, box)
            yield Part(text.replace("\n", " "), f"{'#' * level} {line}", PartKind.HEADING, level, anchor)
        elif box.tag in ("dt", "summary") and text:
            yield Part(
                text.replace("\n", " "), f"**{self._line(blocks, (*_STRESS, 'struck', 'local'))}**", PartKind.TERM
            )
        elif box.tag == "pre":
            yield Part(text, code_block(text, language_of(box.element)), PartKind.CODE)
        else:
            for block in blocks:
                yield Part(block.text, HARD_BREAK.join(map(escape_start, self._inline.lines(block))))

    def _line(self, blocks: Sequence[Block], without: Sequence[str] = ()) -> str:
        lines = []
        for block in blocks:
            is_code = self._boxes[block.box].tag == "pre"
            lines += [code_span(block.text.strip())] if is_code else self._inline.lines(block, without)
        return " ".join(filter(None, lines))

    def _list(self, number: int, blocks: Sequence[Block], depth: int) -> Part:
        box = self._boxes[number]
        start = box.element.attr("start") or ""
        count = int(start) if start.isdecimal() and len(start) < 8 else 1
        items: list[list[Part]] = []
        for outer, members in self._grouped(blocks, depth):
            is_item = outer is not None and self._boxes[outer].tag == "li"
            if is_item or outer is None or not items:
                items.append([])
            items[-1] += self._flow(members, depth + is_item)
        written = []
        for position, parts in enumerate(items, count):
            sign = f"{position}. " if box.tag == "ol" else "- "
            # Only a list that starts with "-" or "1." can follow a line of text at once.
            item = "".join(
                ("\n" if part.markdown.startswith(("- ", "1. ")) else "\n\n") + part.markdown for part in parts
            )
            first, *rest = item.lstrip("\n").split("\n")
            written += [sign + first, *(line and " " * len(sign) + line for line in rest)]
        inner = [part for parts in items for part in parts]
        return Part(_text_of(inner, "\n"), "\n".join(written), _kind_of(inner))

    def _table(self, number: int, blocks: Sequence[Block], depth: int) -> Iterator[Part]:
        cells: dict[Element, list[Block]] = {}
        for cell, members in self._grouped(blocks, depth):
            if cell is None:  # the caption
                yield from self._flow(members, depth)
            else:
                cells[self._boxes[cell].element] = members
        rows = [
            row for row in cells_by_column(self._boxes[number].element) if not cells.keys().isdisjoint(row.values())
        ]
        columns = sorted({column for row in rows for column, cell in row.items() if cell in cells})
        places = {column: place for place, column in enumerate(columns)}
        texts: list[str] = []
        lines: list[str] = []
        for row in rows:
            filled = {places[column]: cells[cell] for column, cell in row.items() if cell in cells}
            line = [filled.get(place, ()) for place in range(max(filled) + 1 if lines else len(columns))]
            texts.append("\t".join(" ".join(" ".join(block.text for block in cell).split()) for cell in line).rstrip())
            lines.append("| " + " | ".join(self._line(cell).replace("|", "\\|") for cell in line) + " |")
        if rows:
            lines.insert(1, "|" + " --- |" * len(columns))
            yield Part("\n".join(filter(None, texts)), "\n".join(lines), PartKind.TABLE)


def _text_of(parts: Sequence[Part], separator: str) -> str:
    return separator.join(part.text for part in parts if part.text)


def _kind_of(parts: Sequence[Part]) -> PartKind:
    return PartKind.CODE if any(part.kind is PartKind.CODE for part in parts) else PartKind.TEXT
