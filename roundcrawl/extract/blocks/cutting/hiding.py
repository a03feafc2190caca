"""Tells what is hidden for good from what is folded away until a click."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice

from turbohtml import Element, Node, Text

_HIDING = re.compile(
    r"(?<![\w-])(?:display:none|visibility:(?:hidden|collapse)|clip:rect\((?:[01](?:px)?,?){4}\)"
    r"|(?:text-indent|margin-left):-\d{4}|translate[xy]?\(-9999)"
)
_FAR_OFF = re.compile(r"(?<![\w-])(?:left|top|right):-(?:\d{4}|999|\d{3}(?:r?em|v[wh]))")
_NO_ROOM = re.compile(r"(?<![\w-])(?:height|width):[01](?:px)?(?:[;!]|$)")
_NO_LETTERS = re.compile(r"font-size:[01]px|font-size:0(?:[;!a-z%]|$)")
_CLICKED = "[onclick], [aria-expanded], [data-toggle], [data-bs-toggle], [role=button], [style*=pointer]"
_CONTROL = f"{_CLICKED}, button, a[href='#'], a[href^=javascript], a:not([href]), [class*=more i], [class*=toggle i]"
_LABELS = "h2, h3, h4, h5, h6, dt"
_NAMED_AS_REST = re.compile(r"more|full|rest\b|page|answer|content|text|desc", re.IGNORECASE)
_QUOTED_NAME = re.compile(r"""["'#]([\w:.-]+)(?=\\?["'&])""")
_LONGEST_LABEL = 200


def is_hiding(style: str, element: Element) -> bool:
    """Whether a style, in lower case and without spaces, keeps the element's text from sight."""
    if "animation-name" in style and "display:none" not in style:  # it fades in
        return False
    if _HIDING.search(style) or ("position:" in style and _FAR_OFF.search(style)):
        return True
    if "overflow:hidden" in style and "padding" not in style and _NO_ROOM.search(style):
        return True
    return bool(_NO_LETTERS.search(style)) and not element.select_one(":not(a)")  # a child may set a size of its own


def is_folded(hidden: Element) -> bool:
    """Whether this stands right under a question or heading that opens it."""
    label = _nearest(hidden.previous_siblings)
    if label is None or hidden.tag in ("span", "a") or hidden.closest("nav, header, footer, li > ul"):
        return False
    text = label.text.strip()
    if not 0 < len(text) < _LONGEST_LABEL or hidden.select_one("input, textarea, select"):
        return False
    if not (text.endswith(("?", "\uff1f", "\u061f")) or label.matches(_LABELS) or label.select_one(_LABELS)):
        return label.tag not in ("a", "button", "span") and label.matches("[onclick]")
    following = _nearest(hidden.next_siblings)
    is_all_under_it = following is None or (following.tag == label.tag and following.tag != "p")
    return is_all_under_it or _has(label, _CONTROL)


def count_names(body: Element) -> Counter[str]:
    """Count what may be an id in the page's attributes and scripts."""
    return Counter(_QUOTED_NAME.findall(body.html))


def may_be_opened(hidden: Element, names: Callable[[], Counter[str]]) -> bool:
    """Whether a control stands beside this, something refers to its id, or it is named as the rest of a text."""
    name = hidden.attr("id") or ""
    if _NAMED_AS_REST.search(f"{name} {hidden.attr('class') or ''}"):
        return True
    beside = (_nearest(hidden.previous_siblings), _nearest(hidden.next_siblings))
    return any(each and _has(each, _CONTROL) for each in beside) or (bool(name) and names()[name] > 1)


def _has(element: Element, selector: str) -> bool:
    return element.matches(selector) or element.select_one(selector) is not None


def _nearest(siblings: Iterable[Node]) -> Element | None:
    """The first element, unless text comes before it."""
    for node in islice(siblings, 4):
        if isinstance(node, Element):
            return node
        if isinstance(node, Text) and node.data.strip():
            break
    return None
