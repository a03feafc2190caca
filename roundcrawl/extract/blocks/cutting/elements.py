"""What the walk makes of each kind of element. A kind in quotes is that of a span."""

import re

from turbohtml import Element, Text

from roundcrawl.extract.blocks.outline import BOX_TAGS, HEADING_LEVELS
from roundcrawl.web.currencies import CURRENCY, CURRENCY_SIGN

BOX, INLINE, SKIPPED, INPUT, SPECIAL = "box", "inline", "skipped", "input", "special"
KINDS = {
    **dict.fromkeys(BOX_TAGS, BOX),
    **dict.fromkeys(("script", "style", "svg", "iframe", "video", "audio", "canvas", "title", "rp", "rt"), SKIPPED),
    **dict.fromkeys(("link", "meta", "source", "datalist", "noembed", "noframes", "map"), SKIPPED),
    **dict.fromkeys(("input", "select", "textarea"), INPUT),
    **dict.fromkeys(("br", "hr", "img", "math"), SPECIAL),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), "code"),
    **dict.fromkeys(("b", "strong"), "strong"),
    **dict.fromkeys(("i", "em"), "emphasis"),
    **dict.fromkeys(("s", "del", "strike"), "struck"),
    "a": "link",
    "sup": "raised",
    "span": INLINE,
}
_WIDEST_ICON = 48
_LONGEST_NOTE_MARK = 3
_FRACTION = re.compile(r"\d{1,3}(?:\N{FRACTION SLASH}|/\d)").match
_NOTE = re.compile(r"note|(?<![a-z])(?:fn|ftn|sup|super|superscript|cite|citation|ref)(?![a-z])", re.IGNORECASE)
_PRICE = re.compile(rf"{CURRENCY_SIGN}?\d")
_ENDS_WITH_NUMBER = re.compile(rf"\d\s?{CURRENCY}?$").search
_ROW = ".flex, .inline-flex, .d-flex, .grid, .row, .table-row, [style*=flex], [style*=grid], [style*=table-row]"
_FILE_NAMES = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".svg")


def is_within_sentence(control: Element) -> bool:
    """Whether text goes on right after this button or label."""
    following = control.next_sibling
    return type(following) is Text and bool(following.data.strip())


def is_numerator(raised: Element) -> bool:
    """Whether this <sup> is the top of a fraction, and so no exponent."""
    slash = raised.next_sibling
    if type(slash) is not Text or slash.data not in ("/", "\N{FRACTION SLASH}"):
        return False
    return type(lowered := slash.next_sibling) is Element and lowered.tag == "sub"


def sign_before_number(number: Element, last: str) -> str:
    """Return "^" for a number that is a footnote's mark or is raised by its class, "_" for a base, " " for a numerator.

    `last` is the character before it.
    """
    text, following = number.text, number.next_sibling
    if number.tag == "sup" or number.select_one("sup"):  # which sets its own
        return ""
    if last.isdigit() and _FRACTION(text + following.data[:1] if type(following) is Text else text):
        return " "
    if not text.isdecimal() or len(text) > _LONGEST_NOTE_MARK:
        return ""
    if last.isdigit() and number.tag in ("a", "button", "small", "sub"):
        return "_" if number.tag == "sub" else "^"
    if not (last.isalnum() or last in ".,;)\u201d\u3002"):
        return ""
    around = number.parent if number.previous_sibling is None else None
    names = [each.attr(name) for each in (number, around) if type(each) is Element for name in ("class", "role")]
    return "^" if _NOTE.search(" ".join([*filter(None, names), (number.attr("href") or "").partition("#")[2]])) else ""


def stands_apart(element: Element, text: str, preceding: str) -> bool:
    """Whether this is a column of a row, or a number after one in an unlike element, as a new price after the old."""
    before = element.previous_sibling
    if type(before) is not Element or element.tag in ("sup", "sub"):
        return False
    is_unlike = (before.tag, before.attr("class")) != (element.tag, element.attr("class"))
    is_number = is_unlike and _PRICE.match(text) and _ENDS_WITH_NUMBER(preceding[-5:])
    return bool(is_number) or (len(text) > 1 and type(row := element.parent) is Element and row.matches(_ROW))


def is_replaced(struck: Element) -> bool:
    """Whether what takes the place of this struck text follows with no space between them."""
    following = struck.next_sibling or (struck.parent and struck.parent.next_sibling)
    if type(following) is Text:
        return bool(_PRICE.match(following.data))
    return type(following) is Element and following.tag not in ("s", "del", "strike", "sup")


def is_described(image: Element) -> bool:
    """Whether an image has a description other than its file's name, and is no icon."""
    description, width = (image.attr("alt") or "").strip(), image.attr("width") or ""
    is_icon = len(width) < 3 and width.isdecimal() and int(width) <= _WIDEST_ICON
    return bool(description) and not is_icon and not description.lower().endswith(_FILE_NAMES)


def is_titled(element: Element, tag: str, names: str | None) -> bool:
    """Whether this is a section that opens with a heading."""
    if tag != "section" and "section" not in (names or ""):
        return False
    return any(type(child) is Element and child.tag in HEADING_LEVELS for child in element.children[:6])
