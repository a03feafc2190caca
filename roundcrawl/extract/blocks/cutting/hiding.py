"""Tells what is hidden for good from what is folded away until a click."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain, islice

from turbohtml import Element, Node, Text

QUESTION_MARKS = ("?", "\uff1f", "\u061f")
_HIDING = re.compile(
    r"(?<![\w-])(?:visibility:(?:hidden|collapse)|clip:rect\((?:[01](?:px)?,?){4}\)"
    r"|(?:text-indent|margin-left):-\d{4}|translate[xy]?\(-9999|clip-path:inset\((?:50|100)%\))"
)
_FAR_OFF = re.compile(r"(?<![\w-])(?:left|top|right):-(?:\d{4}|999|\d{3}(?:r?em|v[wh]))")
_NO_ROOM = re.compile(r"(?<![\w-])(?:height|width):[01](?:px)?(?:[;!]|$)")
_NO_LETTERS = re.compile(r"font-size:[01]px|font-size:0(?:[;!a-z%]|$)")
_CLICKED = "[onclick], [aria-expanded], [data-toggle], [data-bs-toggle], [role=button], [style*=pointer]"
_CONTROL = f"{_CLICKED}, button, a[href='#'], a[href^=javascript], a:not([href]), [class*=more i], [class*=toggle i]"
_BOUND = "[x-show], [x-collapse], [v-show], [ng-show], [data-show]"  # shown while a condition in a script holds
_LABELS = "h2, h3, h4, h5, h6, dt"
_NAMED_AS_REST = re.compile(r"more|full|rest\b|page|answer|content|text|desc", re.IGNORECASE)
_NAMED_AS_MORE = re.compile(r"more|(?<![a-z])rest\b", re.IGNORECASE)
_QUOTED_NAME = re.compile(r"""["'#]([\w:.-]+)(?=\\?["'&])""")
_LONGEST_LABEL, _LONGEST_COMMAND = 200, 25


def is_hiding(style: str, element: Element) -> bool:
    """Whether a style, in lower case and without spaces, keeps the element's text from sight."""
    if ";display:none" in f";{style}":
        return True
    if "animation-name" in style:  # it fades in
        return False
    if _HIDING.search(style) or ("position:" in style and _FAR_OFF.search(style)):
        return True
    if "overflow:hidden" in style and "padding" not in style and _NO_ROOM.search(style):
        return True
    return bool(_NO_LETTERS.search(style)) and not element.select_one(":not(a)")  # a child may set a size of its own


def is_folded(hidden: Element) -> bool:
    """Whether this is the rest of a paragraph, or stands right under a question, heading or control that opens it."""
    if hidden.tag == "span" and _NAMED_AS_MORE.search(f"{hidden.attr('id')} {hidden.attr('class')}"):
        return len(hidden.text.strip()) > _LONGEST_COMMAND and hidden.previous_sibling is not None
    label = _nearest(hidden.previous_siblings)
    if label is None or hidden.tag in ("span", "a") or hidden.closest("nav, header, footer, li > ul"):
        return False
    if not (text := label.text.strip()) or hidden.select_one("input, textarea, select"):
        return False
    if hidden.matches(_BOUND) and label.matches(_BOUND) and hidden.select_one("p, pre, table"):  # one tab of several
        return True
    if len(text) >= _LONGEST_LABEL:
        return False
    is_question, is_heading = text.endswith(QUESTION_MARKS), _has(label, _LABELS)
    if not is_question and not is_heading:
        is_clicked = any("click" in name for name in label.attrs)  # onclick, @click, x-on:click, ng-click
        if is_clicked and label.tag not in ("a", "button", "span"):
            return True
        return (is_clicked or _has(label, _CONTROL)) and _is_answer(hidden)
    following = _nearest(hidden.next_siblings)
    is_all_under_it = following is None or (following.tag == label.tag and following.tag != "p")
    return (is_question and is_heading) or is_all_under_it or _has(label, _CONTROL)


def _is_answer(hidden: Element) -> bool:
    """Tell what a button unfolds from a menu, and from a message such as "Copied", which is the same each time."""
    text = hidden.text.strip()
    if 2 * sum(len(link.text.strip()) for link in hidden.select("a, button")) >= len(text):
        return False
    if hidden.matches(_BOUND) and len(text) > _LONGEST_COMMAND:
        return True
    # In a row of folds, each is in an item of its own, or they take turns with their labels.
    nodes = (node for start in (hidden, hidden.parent) if start for node in _around(start))
    ends = (each for node in nodes if isinstance(node, Element) for each in (node, *node.children[-2:]))
    return any(isinstance(each, Element) and _is_alike(each, hidden) and each.text.strip() != text for each in ends)


def _around(node: Node) -> Iterable[Node]:
    return chain(islice(node.previous_siblings, 4), islice(node.next_siblings, 4))


def _is_alike(one: Element, other: Element) -> bool:
    return one.tag == other.tag and all(one.attr(name) == other.attr(name) for name in ("class", "style", "hidden"))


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
