"""A page as the extractor sees it: blocks of text, and the nested boxes that hold them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from turbohtml import Element

BOX_TAGS = (
    *("div", "body", "section", "article", "main", "header", "footer", "nav", "aside", "form", "fieldset", "dialog"),
    *("noscript", "center", "hgroup", "search", "details", "figure", "ul", "ol", "menu", "dl", "table", "tr"),
    *("button", "label", "legend", "address", "figcaption", "caption", "summary", "li", "dt", "dd", "td", "th"),
    *("blockquote", "p", "pre", "h6", "h5", "h4", "h3", "h2", "h1"),
)
HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
ANY_HEADING = ", ".join(HEADING_LEVELS)  # as a selector
LINE_BREAK = "\0"  # stands for <br> among a block's pieces; the parser lets no other NUL through


def collapse_spaces(text: str) -> str:
    """Return the words with one space between them. Most text needs no splitting for that."""
    text = text.strip().replace("\n", " ")
    return text if "  " not in text and text.isprintable() else " ".join(text.split())


def lines_of(text: str) -> list[str]:
    """Split at each `LINE_BREAK`, and leave out the lines that are blank."""
    return list(filter(None, map(str.strip, text.split(LINE_BREAK))))


def read_count(element: Element, name: str, otherwise: int) -> int:
    """Return the whole number in an attribute, such as `colspan` or `start`."""
    value = (element.attr(name) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 8 else otherwise


@dataclass(slots=True)
class Box:
    """An element that starts a new line. It holds the blocks from `start` up to `end`."""

    element: Element
    tag: str
    parent: int  # the body is box 0, and its own parent
    marks: int
    inherited: int  # its own marks and those of every box around it
    style: int  # equal for boxes of one class, or of one tag and none
    role: int  # the box that says what its text is: a heading, a term or itself
    start: int
    end: int = 0
    images: int = 0
    inputs: int = 0


# A link, emphasis, code or image: the piece of its block that it starts at, the one after its end, its kind, and its
# element. A plain tuple, as a page has hundreds.
Span = tuple[int, int, str, Element]


@dataclass(slots=True)
class Block:
    """A run of text with no box inside it."""

    text: str
    box: int
    pieces: Sequence[str] = ()  # only where there are spans, as a large table has a million blocks without
    spans: Sequence[Span] = ()
    linked: int = 0  # characters in links


@dataclass(slots=True)
class Outline:
    """The boxes and blocks of a page, each in the page's order."""

    boxes: list[Box] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    pictures: list[tuple[int, Block]] = field(default_factory=list)  # with no text, and the block that each precedes
    permalinks: list[int] = field(default_factory=list)  # the headings and terms that have one, or an edit link
    cut_out: list[str] = field(default_factory=list)  # what `drop` took from within a line

    def tag_of(self, block: Block) -> str:
        """Return the tag that says what a block is: that of a heading or term around it, or else of its own box."""
        return self.boxes[self.boxes[block.box].role].tag
