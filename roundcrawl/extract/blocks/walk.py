"""One walk over the parsed page, which cuts it into blocks. Most of the extractor's time goes here."""

import re
from collections.abc import Mapping

from turbohtml import Document, DocumentFragment, Element, Node, PlainText, Text

from roundcrawl.extract.blocks.attributes import marks_of_attributes
from roundcrawl.extract.blocks.code import code_text, formula_text, is_line_numbers
from roundcrawl.extract.blocks.marks import TAG_MARKS, mark, marks_of_names
from roundcrawl.extract.blocks.outline import BOX_TAGS, HEADING_LEVELS, LINE_BREAK, Block, Box, Outline, Span

_BOX, _INLINE, _SKIPPED, _INPUT, _SPECIAL = "box", "inline", "skipped", "input", "special"
_KINDS = {
    **dict.fromkeys(BOX_TAGS, _BOX),
    **dict.fromkeys(("script", "style", "svg", "iframe", "video", "audio", "canvas", "title", "rp", "rt"), _SKIPPED),
    **dict.fromkeys(("link", "meta", "source", "datalist", "noembed", "noframes", "map"), _SKIPPED),
    **dict.fromkeys(("input", "select", "textarea"), _INPUT),
    **dict.fromkeys(("br", "hr", "img", "math"), _SPECIAL),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), "code"),
    **dict.fromkeys(("b", "strong"), "strong"),
    **dict.fromkeys(("i", "em"), "emphasis"),
    **dict.fromkeys(("s", "del", "strike"), "struck"),
    "a": "link",
    "sup": "raised",
    "span": _INLINE,
}
_ROLES = {*HEADING_LEVELS, "dt", "summary"}
_KEEP, _DROP, _ORNAMENT = mark("keep"), mark("drop"), mark("ornament")
_ASIDE = mark("unseen", "ornament", "spoken", "drop", "keep")
_EXPONENT = re.compile(r"[-+\u2212]?\d|[-+\u2212]?[^\W\d](?:$|[-+\u2212])").match
_PERMALINK_SIGNS = frozenset("¶#§🔗⚓∞\u200b\uf0c1")
_MENU, _NAMED_MENU, _CONTENTS = mark("<nav>", "<footer>"), mark("navigation"), mark("toc")
_FEWEST_LINKS_IN_MENU, _LONGEST_MENU_ITEM = 5, 80
_CONTENT_TAGS = ("h1", "main", "article", "pre")
_NO_BULLETS = PlainText(bullet="")
_ANY_BOX = "div, p, li, h1, h2, h3, h4, pre, table"


def read_outline(tree: Document, chosen: Mapping[Element, int]) -> Outline:
    """`chosen` has the marks `keep` and `drop`, for the elements that a site's rules name."""
    body = tree.select_one("body")
    if body is None:
        return Outline()
    walk = _Walk(body, marks_of_attributes(body, chosen), folds_menus=not chosen)
    walk.children(body)
    walk.end_block()
    walk.outline.boxes[0].end = len(walk.outline.blocks)
    return walk.outline


class _Walk:
    def __init__(self, body: Element, marked: dict[Element, int], *, folds_menus: bool) -> None:
        chosen = (marked.get(body, 0) | marked.get(body.closest("html") or body, 0)) & (_KEEP | _DROP)
        self.outline = Outline([Box(body, "body", 0, chosen, chosen, 0, 0, 0)])
        self._marked = marked
        self._folds_menus = folds_menus
        self._named = marks_of_names()
        self._box = 0
        self._pieces: list[str] = []
        self._spans: list[Span] = []
        self._open: list[tuple[int, str, Element]] = []  # spans that have begun

    def children(self, parent: Node) -> None:
        """Takes one frame for each level, so that the parser's limit of 512 levels fits in Python's."""
        pieces, named, marked = self._pieces, self._named, self._marked
        follows_element = False
        for node in parent.children:
            if type(node) is Text:
                data = node.data
                if pieces or not data.isspace():
                    pieces.append(data)
                follows_element = False
                continue
            if type(node) is not Element:
                if type(node) is DocumentFragment:
                    self.children(node)
                continue
            tag = node.tag
            kind = _KINDS.get(tag) or (_BOX if "-" in tag and node.select_one(_ANY_BOX) else _INLINE)
            if kind is _SKIPPED:
                continue
            if kind is _INPUT:
                self.outline.boxes[self._box].inputs += 1
                continue
            names = node.attr("class")
            marks = named[names]
            if node in marked:
                marks |= marked[node]
            if marks & _ASIDE:
                if self._is_left_out(node, marks, kind):
                    continue
                if marks & _KEEP or node.select_one(_ANY_BOX):
                    kind = _BOX
            if kind is _BOX and not (pieces and tag in ("button", "label") and self._is_within_sentence(node)):
                if self._open_box(node, tag, names, marks):
                    self.children(node)
                self._close_box()
                follows_element = False
                continue
            if kind is _SPECIAL:
                self._special(node, tag)
                continue
            if follows_element and pieces:
                self._separate(node, kind)
            follows_element = True
            if kind is _INLINE or kind is _BOX:
                self.children(node)
            elif self._open_span(node, kind):
                self.children(node)
                start, kind, _ = self._open.pop()
                if start < len(pieces):
                    self._spans.append((start, len(pieces), kind, node))

    def end_block(self) -> None:
        pieces, spans = self._pieces, self._spans
        if not pieces:
            return
        if self._open:
            spans += [(start, len(pieces), kind, element) for start, kind, element in reversed(self._open)]
            self._open = [(0, kind, element) for _, kind, element in self._open]
        text = " ".join("".join(pieces).split())
        if LINE_BREAK in text:
            text = "\n".join(filter(None, map(str.strip, text.split(LINE_BREAK))))
        block = Block(text, self._box, pieces[:], spans[:])
        if text.strip("\u200b\ufeff\u200c\u200d "):
            for start, end, kind, _ in spans:
                if kind == "link":
                    block.linked += len(text if end - start == len(pieces) else "".join(pieces[start:end]).strip())
            self.outline.blocks.append(block)
        elif any(kind == "image" for _, _, kind, _ in spans):
            block.text = ""
            self.outline.pictures.append((len(self.outline.blocks), block))
        pieces.clear()
        spans.clear()

    def _open_box(self, element: Element, tag: str, names: str | None, marks: int) -> bool:
        """Whether its children are still to be walked."""
        if self._pieces:
            self.end_block()
        boxes, blocks = self.outline.boxes, self.outline.blocks
        parent, number = boxes[self._box], len(boxes)
        # The id of a section or a heading is made from its words, and says nothing of its purpose.
        if (name := element.attr("id")) and tag not in _ROLES and not _is_titled(element, tag, names):
            marks |= self._named[name] & ~_ASIDE
        marks |= TAG_MARKS.get(tag, 0)
        role = parent.role if boxes[parent.role].tag in _ROLES and tag not in _ROLES and tag != "pre" else number
        boxes.append(
            Box(element, tag, self._box, marks, marks | parent.inherited, hash((tag, names)), role, len(blocks))
        )
        self._box = number
        may_be_menu = marks & _MENU or (tag == "ul" and (marks | parent.marks) & _NAMED_MENU)
        if may_be_menu and self._folds_menus and not marks & _CONTENTS and (text := _menu_text(element)):
            blocks.append(Block(text, number, [text], [], len(text)))
            return False
        if tag != "pre":
            return True
        if (text := code_text(element, self._named, self._marked)) and not is_line_numbers(element, text):
            blocks.append(Block(text, number, [], []))
        return False

    def _close_box(self) -> None:
        if self._pieces:
            self.end_block()
        outline = self.outline
        box = outline.boxes[self._box]
        box.end = len(outline.blocks)
        if box.images or box.inputs:
            outline.boxes[box.parent].images += box.images
            outline.boxes[box.parent].inputs += box.inputs
        if box.end == box.start and not (outline.pictures and outline.pictures[-1][1].box >= self._box):
            outline.boxes.pop()
        self._box = box.parent

    def _open_span(self, element: Element, kind: str) -> bool:
        """Whether its children are to be walked. A permalink's are not."""
        pieces = self._pieces
        if kind == "link":
            href = element.attr("href")
            if href is None:
                kind = "anchor"
            elif "#" in href and element.text.strip() in _PERMALINK_SIGNS:
                self._note_permalink()
                return False
        elif kind == "raised" and pieces and pieces[-1][-1:].strip() and _EXPONENT(element.text):
            pieces.append("^")
        self._open.append((len(pieces), kind, element))
        return True

    def _special(self, element: Element, tag: str) -> None:
        pieces = self._pieces
        if tag == "img":
            self.outline.boxes[self._box].images += 1
            if (element.attr("alt") or "").strip():
                self._spans.append((len(pieces), len(pieces) + 1, "image", element))
                pieces.append("")
        elif tag == "math":
            pieces.append(formula_text(element))
        elif tag == "hr" or "".join(pieces[-2:]).rstrip().endswith(LINE_BREAK):
            self.end_block()
        elif pieces:
            pieces.append(LINE_BREAK)

    def _is_left_out(self, element: Element, marks: int, kind: str) -> bool:
        """Ornaments, and what is hidden or dropped within a line. A box stays, to be left out with its reason."""
        if marks & _KEEP and not marks & _DROP:
            return False
        if marks & _ORNAMENT and element.tag != "pre":
            self._note_permalink()
            return element.tag == "td" or len(element.text) < 500 or element.select_one("pre, p") is None
        if kind is _BOX or element.select_one(_ANY_BOX):
            return False
        if marks & _DROP and (text := " ".join(element.text.split())):
            self.outline.cut_out.append(text)
        return bool(marks & _DROP) or element.select_one("math") is None

    def _note_permalink(self) -> None:
        if self.outline.boxes[self._box].tag in _ROLES:
            self.outline.permalinks.append(len(self.outline.blocks))

    def _is_within_sentence(self, control: Element) -> bool:
        following = control.next_sibling
        return type(following) is Text and bool(following.data.strip())

    def _separate(self, element: Element, kind: str) -> None:
        """Style sheets set neighbours apart that have no space between them, as in <a>News</a><a>Sport</a>."""
        last = self._pieces[-1][-1:]
        if last.isalnum() and not any(kind == "code" for _, kind, _ in self._open):
            first = element.text[:1]
            if first.isalnum() and (kind == "link" or (first.isupper() and not last.isupper())):
                self._pieces.append(" ")


def _menu_text(element: Element) -> str | None:
    """Menus are a third of a page's elements. The parser reads each as one block, far faster than the walk."""
    links = len(element.select("a"))
    if links < _FEWEST_LINKS_IN_MENU or any(element.iter_elements(_CONTENT_TAGS)):
        return None
    text = " ".join(element.to_text(_NO_BULLETS).split())
    return text if len(text) < links * _LONGEST_MENU_ITEM else None


def _is_titled(element: Element, tag: str, names: str | None) -> bool:
    if tag != "section" and "section" not in (names or ""):
        return False
    return any(type(child) is Element and child.tag in HEADING_LEVELS for child in element.children[:6])
