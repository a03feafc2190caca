"""What a reader takes from things that are not text: ticks in a table, emoji, and boxes in a checklist."""

import re
from unicodedata import category

from turbohtml import Element

from roundcrawl.extract.blocks.marks import MARKS_OF_NAMES, mark

TICKED, UNTICKED = "\N{BALLOT BOX WITH CHECK} ", "\N{BALLOT BOX} "
_NO_VALUE = "a[href], button, input, select, script, td, [hidden], [style*=none]"
_SIGNS = {
    sign: re.compile(rf"(?<![a-z])(?:{names})(?:icon)?(?![a-z])")
    for sign, names in (
        ("\N{BALLOT X}", r"times|xmark|cross|close|remove|(?:bi|icon|lucide)-x|(?:dash)?icons?-no|no(?=\.)"),
        ("\N{CHECK MARK}", "check|checkmark|tick|yes|(?:glyph)?icon-ok"),
        ("\N{EN DASH}", "minus|dash"),
    )
}
_ICON_NAMES = ("class", "src", "href", "xlink:href", "data-icon", "data-testid")
_LONGEST_LABEL = 60
_SPOKEN = mark("spoken")


def icon_text(cell: Element) -> str:
    """Return the label of the icon in a cell that shows no text, or a sign for a tick or cross that has no label."""
    if cell.select_one(_NO_VALUE):
        return ""
    inner = cell.select("*")
    named = (each.attr(name) for name in ("aria-label", "alt", "title") for each in (*inner, cell))
    written = next((each.text for each in inner if each.tag == "title" or _is_label(each.attr("class") or "")), "")
    if label := " ".join((written.strip() or next(filter(None, named), "")).split()):
        return label if len(label) <= _LONGEST_LABEL else ""
    names = " ".join((each.attr(name) or "").rpartition("/")[2] for each in inner for name in _ICON_NAMES).lower()
    return next((sign for sign, pattern in _SIGNS.items() if pattern.search(names)), "")


def _is_label(names: str) -> bool:
    """Whether these are the classes of text for screen readers, or of an icon font that draws a word."""
    return bool(MARKS_OF_NAMES[names] & _SPOKEN) or "material-" in names


def emoji_text(image: Element) -> str:
    """Return the character that an image stands for, if that is its whole description."""
    text = image.attr("alt") or ""
    return text if text >= "\u2600" and category(text[0]) == "So" and not any(map(str.isalnum, text)) else ""


def checkbox_text(field: Element) -> str:
    """Return the sign for a box that shows a state. One with a name or an id belongs to a form or opens a menu."""
    if field.attr("type") != "checkbox":
        return ""
    is_fixed = field.attr("disabled") is not None or field.attr("readonly") is not None
    if not field.closest("li, td, p") or (not is_fixed and (field.attr("name") or field.attr("id"))):
        return ""
    return UNTICKED if field.attr("checked") is None else TICKED
