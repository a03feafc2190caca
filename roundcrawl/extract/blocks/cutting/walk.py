"""One walk over the parsed page, which cuts it into blocks. Most of the extractor's time goes here."""

import re
from collections.abc import Mapping, Sequence
from sys import intern

from turbohtml import Document, DocumentFragment, Element, Node, Text

from roundcrawl.extract.blocks.code import code_text, is_code_block, is_line_numbers, is_listing
from roundcrawl.extract.blocks.cutting.ages import day_of_age
from roundcrawl.extract.blocks.cutting.attributes import read_attributes
from roundcrawl.extract.blocks.cutting.elements import (
    BOX,
    INLINE,
    INPUT,
    KINDS,
    SKIPPED,
    SPECIAL,
    is_described,
    is_numerator,
    is_replaced,
    is_titled,
    is_within_sentence,
    sign_before_number,
    stands_apart,
)
from roundcrawl.extract.blocks.cutting.icons import TICKED, UNTICKED, checkbox_text, emoji_text, icon_text
from roundcrawl.extract.blocks.cutting.menus import MAY_BE_MENU, menu_text
from roundcrawl.extract.blocks.formulas import drawn_text, linear_text, tex_of
from roundcrawl.extract.blocks.marks import MARKS_IN_LINE, MARKS_OF_NAMES, TAG_MARKS, mark
from roundcrawl.extract.blocks.outline import (
    ANY_HEADING,
    HEADING_LEVELS,
    LINE_BREAK,
    Block,
    Box,
    Outline,
    Span,
    collapse_spaces,
    lines_of,
)
from roundcrawl.web.shown import without_break_hints

_ROLES = {*HEADING_LEVELS, "dt", "summary"}
_KEEP, _DROP, _ORNAMENT = mark("keep"), mark("drop"), mark("ornament")
_SPOKEN, _FORMULA, _LISTING = mark("spoken"), mark("formula"), mark("listing")
_SET_APART = mark("unseen", "ornament", "spoken", "formula", "drop", "keep")  # not ordinary text
_EXPONENT = re.compile(r"[-+\u2212]?\d|[-+\u2212]?[^\W\d](?:$|[-+\u2212])").match
_PERMALINK_SIGNS = frozenset("¶#§🔗⚓∞\u200b\uf0c1")
_CURRENCY_SIGNS = frozenset("€₽₴₺₫₪₸฿")  # those that follow an amount
_READ_AT_ONCE = MAY_BE_MENU | _LISTING | mark("<pre>")
_DEEPEST_SPAN = 8
_CONTROLS, _CELLS = ("button", "label"), ("td", "th")
_INVISIBLE = "\u200b\u200c\u200d\ufeff "
_ANY_BOX = "div, p, li, h1, h2, h3, h4, pre, table, tr"


def read_outline(tree: Document | Element, chosen: Mapping[Element, int]) -> Outline:
    """Cut a page into blocks. `chosen` has the marks `keep` and `drop` for the elements that a site's rules name."""
    body = tree.select_one("body")
    if body is None:
        return Outline()
    walk = _Walk(body, read_attributes(body, tree.select("style"), chosen), folds_menus=not chosen)
    walk.walk([*body.children, Element("div")])  # a box ends the last block
    walk.outline.boxes[0].end = len(walk.outline.blocks)
    return walk.outline


class _Walk:
    def __init__(self, body: Element, marked: dict[Element, int], *, folds_menus: bool) -> None:
        chosen = (marked.get(body, 0) | marked.get(body.closest("html") or body, 0)) & (_KEEP | _DROP)
        self.outline = Outline([Box(body, "body", 0, chosen, chosen, 0, 0, 0)])
        self._boxes, self._blocks = self.outline.boxes, self.outline.blocks
        self._marked = marked
        self._folds_menus = folds_menus
        self._box = 0
        self._pieces: list[str] = []  # of the block that is being read
        self._spans: list[Span] = []
        self._open: list[tuple[int, str, Element]] = []  # spans that have begun
        self._heading_texts: dict[Element, str] = {}

    def walk(self, nodes: Sequence[Node]) -> None:
        """Read these nodes and all within them.

        It recurses directly, with one stack frame for each level, so that the parser's 512 levels fit Python's limit.
        """
        pieces, marked, kind_of = self._pieces, self._marked, KINDS.get
        follows_element = False
        for node in nodes:
            if type(node) is Text:
                data = node.data
                if pieces or not data.isspace():
                    pieces.append(data)
                follows_element = False
                continue
            if type(node) is not Element:
                if type(node) is DocumentFragment:
                    self.walk(node.children)
                continue
            tag = node.tag
            kind = kind_of(tag) or (BOX if "-" in tag and node.select_one(_ANY_BOX) else INLINE)
            if kind is SKIPPED:
                if tag == "script" and (node.attr("type") or "").startswith("math/tex"):
                    self._add_formula(node)
                continue
            if kind is INPUT:
                self._boxes[self._box].inputs += 1
                if sign := checkbox_text(node):
                    pieces.append(sign)
                continue
            children = node.children
            if not children and kind is not SPECIAL:
                if kind is BOX and pieces and tag not in _CONTROLS:
                    self.end_block()
                elif kind is BOX and pieces and not is_within_sentence(node):
                    pieces.append(" ")
                continue
            names = node.attr("class")
            marks = (MARKS_OF_NAMES if kind is BOX else MARKS_IN_LINE)[names] if names else 0
            if node in marked:
                marks |= marked[node]
            if marks and marks & _SET_APART:
                if self._is_left_out(node, marks, kind):
                    continue
                if marks & _SET_APART == _FORMULA and self._add_formula(node):
                    if kind is BOX:
                        self.end_block()
                    continue
                if marks & _KEEP and kind is not BOX:
                    self._walk_in_own_box(node, marks)
                    continue
                if kind is not BOX and node.select_one(_ANY_BOX):
                    kind, marks = BOX, marks | MARKS_OF_NAMES[names or ""]
            if tag == "code" and not pieces and is_code_block(node):
                kind, tag = BOX, "pre"
            if kind is BOX and not (tag in _CONTROLS and self._is_within_line(node)):
                if box := self._open_box(node, tag, names, marks):
                    if len(children) == 1 and type(only := children[0]) is Text:
                        pieces.append(only.data)
                    else:
                        self.walk(children)
                    self._close_box(box)
                follows_element = False
            elif kind is SPECIAL:
                self._special(node, tag)
            else:
                if follows_element and pieces and ((last := pieces[-1][-1:]).isalnum() or last in _CURRENCY_SIGNS):
                    self._separate(node, kind)
                follows_element = True
                data = only.data if len(children) == 1 and type(only := children[0]) is Text else ""
                if tag in ("time", "relative-time"):
                    data = day_of_age(node) or data
                elif pieces and (data.isdecimal() if data else pieces[-1][-1:].isdigit()):
                    self._mark_number(node)
                is_span = kind is not INLINE and kind is not BOX and len(self._open) <= _DEEPEST_SPAN
                if is_span and not self._open_span(node, kind):
                    continue
                if not data:
                    self.walk(children)
                elif pieces or not data.isspace():
                    pieces.append(data)
                if is_span:
                    start, kind, _ = self._open.pop()
                    if start < len(pieces):
                        self._spans.append((start, len(pieces), kind, node))
                        if kind == "struck" and is_replaced(node):
                            pieces.append(" ")

    def end_block(self) -> None:
        """Make a block of the pieces that have been read. There has to be at least one."""
        pieces, spans = self._pieces.copy(), self._spans
        self._pieces.clear()
        self._spans = []
        if self._open:
            spans += [(start, len(pieces), kind, element) for start, kind, element in reversed(self._open)]
            self._open = [(0, kind, element) for _, kind, element in self._open]
        text = "".join(pieces)
        if not text.isascii() and without_break_hints(text) is not text:
            pieces = list(map(without_break_hints, pieces))
            text = "".join(pieces)
        text = collapse_spaces(text)
        if LINE_BREAK in text:
            text = "\n".join(lines_of(text))
        if text and (text[0] not in _INVISIBLE or text.strip(_INVISIBLE)):
            linked = 0
            for start, end, kind, _ in spans:
                if kind == "link":
                    linked += len(text if end - start == len(pieces) else "".join(pieces[start:end]).strip())
            self._blocks.append(Block(text, self._box, pieces, spans, linked) if spans else Block(text, self._box))
        elif spans and any(kind == "image" for _, _, kind, _ in spans):
            self.outline.pictures.append((len(self._blocks), Block("", self._box, pieces, spans)))

    def _open_box(self, element: Element, tag: str, names: str | None, marks: int) -> Box | None:
        """Start a box. Return it if its children are still to be walked, or None if it has been read at once."""
        if self._pieces:
            self.end_block()
        boxes, outer = self._boxes, self._box
        parent = boxes[outer]
        role = self._box = len(boxes)
        if tag not in _ROLES:
            # The id of a section or a heading is made from its words, and says nothing of its purpose.
            if (name := element.attr("id")) and (named := MARKS_OF_NAMES[name]) and not is_titled(element, tag, names):
                marks |= named & ~_SET_APART
            if tag in TAG_MARKS:
                marks |= TAG_MARKS[tag]
            if boxes[parent.role].tag in _ROLES and tag != "pre":
                role = parent.role
        inherited = marks | parent.inherited if marks else parent.inherited
        box = Box(element, intern(tag), outer, marks, inherited, hash(names or tag), role, len(self._blocks))
        boxes.append(box)
        if ((marks and marks & _READ_AT_ONCE) or tag == "ul") and self._read_at_once(box, parent):
            self._close_box(box)
            return None
        return box

    def _walk_in_own_box(self, element: Element, marks: int) -> None:
        """For a link or the like that is to be kept, without the rest of its line."""
        self._marked[element] = 0
        if box := self._open_box(element, "div", None, marks):
            self.walk([element])
            self._close_box(box)

    def _read_at_once(self, box: Box, parent: Box) -> bool:
        """Code and menus are one block each."""
        if box.tag == "pre" or (box.marks & _LISTING and is_listing(box.element)):
            box.tag = "pre"
            text = code_text(box.element, self._marked)
            if text and not is_line_numbers(box.element, text):
                self._blocks.append(Block(text, self._box))
            return True
        if self._folds_menus and (menu := menu_text(box, parent)):
            self._blocks.append(Block(menu, self._box, linked=len(menu)))
            return True
        return False

    def _close_box(self, box: Box) -> None:
        if self._pieces:
            self.end_block()
        if box.tag in _CELLS and box.start == len(self._blocks) and (label := self._cell_label(box)):
            self._blocks.append(Block(label, self._box))
        box.end = len(self._blocks)
        if box.images or box.inputs:
            parent = self._boxes[box.parent]
            parent.images += box.images
            parent.inputs += box.inputs
        if box.end == box.start and not (box.images and self._holds_picture()):
            self._boxes.pop()
        self._box = box.parent

    def _cell_label(self, cell: Box) -> str:
        inner = cell.element.select("*")
        if not inner or self._holds_picture() or any(self._marked.get(each, 0) & _DROP for each in inner):
            return ""
        return icon_text(cell.element)

    def _is_within_line(self, control: Element) -> bool:
        """Whether a button or label is part of a sentence, or of an item of a checklist."""
        if self._pieces:
            return is_within_sentence(control) or not {TICKED, UNTICKED}.isdisjoint(self._pieces[-2:])
        return is_within_sentence(control) and control.select_one("input[type=checkbox]") is not None

    def _mark_number(self, element: Element) -> None:
        if (last := self._pieces[-1][-1:]) and not self._is_in_code() and (sign := sign_before_number(element, last)):
            self._pieces.append(sign)

    def _is_in_code(self) -> bool:
        return any(kind == "code" for _, kind, _ in self._open)

    def _add_formula(self, element: Element) -> bool:
        """Add the element's formula to the line, and return whether it has one."""
        pieces = self._pieces
        if text := tex_of(element):
            self._spans.append((len(pieces), len(pieces) + 1, "formula", element))
            pieces.append(text)
        elif text := linear_text(element) if element.tag == "math" else drawn_text(element):
            pieces.append(" " * "".join(pieces[-1:])[-1:].isdigit() + text)  # 1 1/2 is not 11/2
        return bool(text)

    def _holds_picture(self) -> bool:
        return bool(self.outline.pictures) and self.outline.pictures[-1][1].box >= self._box

    def _open_span(self, element: Element, kind: str) -> bool:
        """Start a span, and return whether its children are to be walked. A permalink's are not."""
        pieces = self._pieces
        if kind == "link":
            href = element.attr("href")
            if href is None:
                kind = "anchor"
            elif "#" in href and element.text.strip() in _PERMALINK_SIGNS:
                self._note_permalink()
                return False
        elif kind == "raised" and pieces and pieces[-1][-1:].strip() and _EXPONENT(element.text):
            pieces.append(" " if is_numerator(element) else "^")
        elif kind == "struck" and pieces and pieces[-1][-1:].isdigit():
            pieces.append(" ")
        self._open.append((len(pieces), kind, element))
        return True

    def _special(self, element: Element, tag: str) -> None:
        pieces = self._pieces
        if tag == "img":
            self._boxes[self._box].images += 1
            if emoji := emoji_text(element):
                pieces.append(emoji)
            elif is_described(element):
                self._spans.append((len(pieces), len(pieces) + 1, "image", element))
                pieces.append("")
        elif tag == "math":
            self._add_formula(element)
        elif pieces and (tag == "hr" or "".join(pieces[-2:]).rstrip().endswith(LINE_BREAK)):
            self.end_block()
        elif pieces:
            pieces.append(LINE_BREAK)

    def _is_left_out(self, element: Element, marks: int, kind: str) -> bool:
        """Ornaments, and what is hidden or dropped within a line. A box stays, to be left out with its reason."""
        if marks & _KEEP and not marks & _DROP:
            return False
        if marks & _ORNAMENT and element.tag != "pre":
            self._note_permalink()
            if element.tag == "a" and self._is_all_of_a_heading(element):
                return False
            # A wrapper may carry the class of the line numbers or the button that it has.
            return not element.select_one("pre, p") or "".join(element.text.split()).isdigit()
        if marks & _SET_APART == _SPOKEN and element.text in ("/", "+"):  # the bar of a fraction is only drawn
            return False
        if marks & _SPOKEN and self._boxes[self._box].tag in _CELLS and not marks & _DROP:
            return True  # it is read with its cell, if that shows nothing else
        if not marks & _SET_APART & ~_FORMULA or kind is BOX or element.select_one(_ANY_BOX):
            return False
        if marks & _DROP and (text := " ".join(element.text.split())):
            self.outline.cut_out.append(text)
        return bool(marks & _DROP) or element.select_one("math") is None

    def _is_all_of_a_heading(self, link: Element) -> bool:
        text = link.text.strip()
        if not any(map(str.isalnum, text)) or (heading := link.closest(ANY_HEADING)) is None:
            return False
        if heading not in self._heading_texts:
            self._heading_texts[heading] = heading.text.strip()
        return self._heading_texts[heading] == text

    def _note_permalink(self) -> None:
        if self._boxes[self._box].tag in _ROLES:
            self.outline.permalinks.append(len(self._blocks))

    def _separate(self, element: Element, kind: str) -> None:
        """Style sheets set neighbours apart that have no space between them, as in <a>News</a><a>Sport</a>."""
        text, last = element.text, self._pieces[-1][-1]
        first = text[:1]
        starts_word = first.isalnum() if kind == "link" else first.isupper() and not last.isupper()
        starts_word |= self._boxes[self._box].tag == "button"  # it lays out its parts side by side
        if (starts_word or stands_apart(element, text, self._pieces[-1])) and not self._is_in_code():
            self._pieces.append(" ")
