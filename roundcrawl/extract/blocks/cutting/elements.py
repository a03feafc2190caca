"""What the walk makes of each kind of element. A kind in quotes is that of a span."""

from turbohtml import Element, Text

from roundcrawl.extract.blocks.outline import BOX_TAGS, HEADING_LEVELS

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
