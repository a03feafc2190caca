"""Writes the blocks that were kept as the parts of a document, each in plain text and in Markdown."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, repeat

from turbohtml import Element

from roundcrawl.extract.blocks.code import is_language_label, language_of
from roundcrawl.extract.blocks.cutting.icons import TICKED, UNTICKED
from roundcrawl.extract.blocks.outline import HEADING_LEVELS, Block, Outline, collapse_spaces, read_count
from roundcrawl.extract.blocks.writing.anchors import anchor_of
from roundcrawl.extract.blocks.writing.inline import InlineWriter
from roundcrawl.extract.blocks.writing.tables import cells_above, cells_by_column, count_header_rows, is_data_table
from roundcrawl.extract.markdown import HARD_BREAK, code_part, code_span, escape_start, heading_part, table_markdown
from roundcrawl.extract.parts import Part, PartKind, text_of

_LISTS = ("ul", "ol", "menu")
_NESTING = frozenset({*_LISTS, "li", "blockquote", "table", "td", "th"})
_DEEPEST = 16
_LABELS = frozenset({*HEADING_LEVELS, "dt", "summary"})
_NOT_IN_HEADING, _NOT_IN_TERM = ("strong", "emphasis", "local", "image"), ("strong", "emphasis", "local", "struck")


class PartWriter:
    """Turns the blocks of one page into parts, nested in lists, quotes and tables as on the page."""

    def __init__(self, outline: Outline, inline: InlineWriter) -> None:
        self._outline, self._boxes, self._inline = outline, outline.boxes, inline
        # For each box in use, the lists, items, quotes, tables and cells that it is written in, from the outside in.
        self._paths: dict[int, tuple[int, ...]] = {0: ()}
        self._with_heading: set[int] = set()

    def parts(self, blocks: Sequence[Block]) -> list[Part]:
        """Return the top-level parts that these blocks make."""
        boxes, paths = self._boxes, self._paths
        for block in blocks:
            if block.text and boxes[boxes[block.box].role].tag in HEADING_LEVELS:
                number = block.box
                while number not in self._with_heading:
                    self._with_heading.add(number)
                    number = boxes[number].parent
        for block in blocks:
            number, unseen = block.box, []
            while number not in paths:
                unseen.append(number)
                number = boxes[number].parent
            path = paths[number]
            while unseen:
                number = unseen.pop()
                if boxes[number].tag in _NESTING and len(path) < _DEEPEST and self._nests(number, path):
                    path = (*path, number)
                paths[number] = path
        labels = {id(block) for block, following in pairwise(blocks) if self._names_language(block, following)}
        parts = self._flow([block for block in blocks if id(block) not in labels] if labels else blocks, 0)
        return [part for part in parts if part.markdown]  # code cannot show an image

    def _names_language(self, block: Block, following: Block) -> bool:
        """Whether a block is the label in the corner of the code that follows. The fence says the same."""
        code = self._boxes[following.box]
        return (
            code.tag == "pre" and self._outline.tag_of(block) == "div" and is_language_label(block.text, code.element)
        )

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
        sign = ""  # of the list just before
        for outer, members in self._grouped(blocks, depth):
            sign = self._list_sign(outer, sign)
            if outer is None:
                yield from self._leaves(members)
            elif self._boxes[outer].tag == "table":
                yield from self._table(outer, members, depth + 1)
            elif self._boxes[outer].tag == "blockquote":
                yield _quote(list(self._flow(members, depth + 1)))
            else:
                yield self._list(outer, members, depth + 1, sign)

    def _list_sign(self, number: int | None, last: str) -> str:
        """CommonMark 5.3: two lists in a row are one, unless their signs differ."""
        if number is None or self._boxes[number].tag in ("table", "blockquote"):
            return ""
        usual, other = (".", ")") if self._boxes[number].tag == "ol" else ("-", "+")
        return other if last == usual else usual

    def _grouped(self, blocks: Sequence[Block], depth: int) -> Iterator[tuple[int | None, list[Block]]]:
        """Runs of blocks that are in the same list, quote or the like at this depth, or in none."""
        paths = self._paths
        for outer, run in groupby(blocks, lambda block: path[depth] if len(path := paths[block.box]) > depth else None):
            yield outer, list(run)

    def _leaves(self, blocks: list[Block]) -> Iterator[Part]:
        boxes = self._boxes
        label: list[Block] = []
        for block in blocks:
            role = boxes[block.box].role
            if label and role != boxes[label[0].box].role:
                yield self._label(label)
                label = []
            if boxes[role].tag in _LABELS:
                label.append(block)
            elif boxes[role].tag == "pre":
                yield code_part(block.text, language_of(boxes[role].element))
            else:
                yield Part(block.text, self._paragraph(block))
        if label:
            yield self._label(label)

    def _paragraph(self, block: Block) -> str:
        lines = self._inline.lines(block)
        return escape_start(lines[0]) if len(lines) == 1 else HARD_BREAK.join(map(escape_start, lines))

    def _label(self, blocks: list[Block]) -> Part:
        """A heading or a term is one line, however many blocks it has."""
        box = self._boxes[self._boxes[blocks[0].box].role]
        text = " ".join([block.text for block in blocks if block.text]).replace("\n", " ")
        if not text:
            return Part("", self._line(blocks))
        if box.tag not in HEADING_LEVELS:
            return Part(text, f"**{self._line(blocks, _NOT_IN_TERM)}**", PartKind.TERM)
        anchor, line = anchor_of(self._outline, box), self._line(blocks, _NOT_IN_HEADING)
        return heading_part(text, HEADING_LEVELS[box.tag], anchor, line)

    def _line(self, blocks: Sequence[Block], without: Sequence[str] = ()) -> str:
        lines = []
        for block in blocks:
            is_code = self._boxes[block.box].tag == "pre"
            lines += [code_span(block.text.strip())] if is_code else self._inline.lines(block, without)
        return " ".join(filter(None, lines))

    def _list(self, number: int, blocks: Sequence[Block], depth: int, list_sign: str) -> Part:
        box = self._boxes[number]
        items: list[list[Part]] = []
        elements: list[Element | None] = []
        for outer, members in self._grouped(blocks, depth):
            is_item = outer is not None and self._boxes[outer].tag == "li"
            if is_item or outer is None or not items:
                items.append([])
                elements.append(self._boxes[outer].element if is_item and outer else None)
            is_flat = len(members) == 1 and len(self._paths[members[0].box]) == depth + is_item
            items[-1] += self._leaves(members) if is_flat else self._flow(members, depth + is_item)
        written: list[str] = []
        code_lines: list[tuple[int, int]] = []
        positions = _positions(box.element, elements) if box.tag == "ol" else repeat("")
        for position, parts in zip(positions, items, strict=False):
            sign = f"{position}{list_sign} "
            lines: list[str] = []
            if len(parts) > 1 and f"{parts[0].text} " in (TICKED, UNTICKED) and parts[1].kind is PartKind.TEXT:
                tick = parts.pop(0).text  # an editor sets the box of a checklist beside its label
                parts[0] = Part(f"{tick} {parts[0].text}", f"{tick} {parts[0].markdown}")
            for part in parts:
                # Only a list that starts with "-" or "1." can follow a line of text at once.
                if lines and not part.markdown.startswith(("- ", "1. ")):
                    lines.append("")
                if part.code_lines:
                    code_lines += _code_lines_from(len(written) + len(lines), part)
                if lines or part.markdown:
                    lines += part.markdown.split("\n")
            first, *rest = lines or [""]
            written.append(sign + first)
            if rest:
                written += [line and " " * len(sign) + line for line in rest]
        text = "\n".join([part.text for parts in items for part in parts if part.text])
        return _container(text, written, code_lines)

    def _table(self, number: int, blocks: Sequence[Block], depth: int) -> Iterator[Part]:
        cells: dict[Element, tuple[Block, ...]] = {}
        for cell, members in self._grouped(blocks, depth):
            if cell is None:  # the caption
                yield from self._flow(members, depth)
            else:
                cells[self._boxes[cell].element] = tuple(members)
        rows = [
            row for row in cells_by_column(self._boxes[number].element) if not cells.keys().isdisjoint(row.values())
        ]
        columns = sorted({column for row in rows for column, cell in row.items() if cell in cells})
        places = {column: place for place, column in enumerate(columns)}
        texts: list[str] = []
        lines: list[list[str]] = []
        header_rows = count_header_rows(rows)
        for row in rows[header_rows - 1 :]:
            filled = {places[column]: cells[cell] for column, cell in row.items() if cell in cells}
            if header_rows > 1 and not lines:  # Markdown has one, so each column gets all the names above it
                for column, place in places.items():
                    above = cells_above(rows[:header_rows], column)
                    filled[place] = tuple(block for cell in above for block in cells.get(cell, ()))
            line = [filled.get(place, ()) for place in range(max(filled) + 1 if lines else len(columns))]
            texts.append("\t".join(collapse_spaces(" ".join(map(_cell_text, cell))) for cell in line).rstrip())
            lines.append(list(map(self._line, line)))
        if rows:
            yield Part("\n".join(filter(None, texts)), table_markdown(lines, len(columns)), PartKind.TABLE)


def _cell_text(block: Block) -> str:
    """An image by itself, such as a tick, is its cell's value."""
    return block.text or " ".join(element.attr("alt") or "" for _, _, kind, element in block.spans if kind == "image")


def _positions(ordered: Element, items: Sequence[Element | None]) -> Iterator[int]:
    """The numbers that a browser shows. Markdown has none below 0."""
    step = 1 if ordered.attr("reversed") is None else -1
    position = read_count(ordered, "start", 1 if step > 0 else len(items))
    for item in items:
        position = position if item is None else read_count(item, "value", position)
        yield max(position, 0)
        position += step


def _quote(parts: Sequence[Part]) -> Part:
    lines: list[str] = []
    code_lines: list[tuple[int, int]] = []
    for part in parts:
        code_lines += _code_lines_from(len(lines), part)
        lines += [*part.markdown.split("\n"), ""]
    return _container(text_of(parts), [f"> {line}" if line else ">" for line in lines[:-1]], code_lines)


def _code_lines_from(first_line: int, part: Part) -> list[tuple[int, int]]:
    return [(first_line + start, first_line + end) for start, end in part.code_lines]


def _container(text: str, lines: Sequence[str], code_lines: Sequence[tuple[int, int]]) -> Part:
    return Part(text, "\n".join(lines), PartKind.CODE if code_lines else PartKind.TEXT, code_lines=tuple(code_lines))
