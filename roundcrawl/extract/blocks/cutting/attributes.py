"""What attributes other than class and id say: roles, microdata, styles, and what is hidden."""

import re
from collections.abc import Mapping
from functools import lru_cache

from turbohtml import Element, Text

from roundcrawl.extract.blocks.code import is_line_number
from roundcrawl.extract.blocks.cutting.hiding import is_folded, is_hiding
from roundcrawl.extract.blocks.cutting.icons import TICKED, UNTICKED
from roundcrawl.extract.blocks.cutting.menus import find_language_switcher
from roundcrawl.extract.blocks.cutting.sheets import find_styled
from roundcrawl.extract.blocks.marks import MARKS_OF_NAMES, ROLE_MARKS, mark
from roundcrawl.extract.blocks.outline import ANY_HEADING, HEADING_LEVELS, collapse_spaces

_UNSEEN, _ARIA_HIDDEN, _CONTROLS = mark("unseen"), mark("aria_hidden"), mark("controls")
_CONTROLLED, _SWITCHER = mark("controlled"), mark("switcher")
_TABLE_TAGS = {
    **{"table": "table", "grid": "table", "row": "tr"},
    **{"cell": "td", "gridcell": "td", "columnheader": "th", "rowheader": "th"},
}
_DRAWN_FORMULA = "[class*=MathJax]:has(+ script), [class*=MathJax]:has(+ script) > *"  # the script has its TeX
_STYLED = "[style], [hidden], dialog:not([open]), [class*=line-through], [class*=whitespace-pre]"
_LONGEST_HEADING = 200  # characters
_TRANSLATIONS = "a[hreflang], div[class$=lang]"
# Classes of Tailwind, and of Bootstrap but for its prefix, with the style that each stands for.
_UTILITIES = {
    "line-through": "line-through",
    **{f"whitespace-{value}": f"white-space:{value}" for value in ("pre", "pre-wrap", "pre-line")},
}
_TELLING = re.compile(r"none|hidden|collapse|clip|[:(]-|font-size:[01](?![\d.])|space:pre|:block|line-through|:super")
_STYLE_END = 1000  # characters; a style that is longer than two of these has an image in its middle
_PREFORMATTED = re.compile(r"white-space:pre(?![-\w])")


def read_attributes(body: Element, sheets: list[Element], chosen: Mapping[Element, int]) -> dict[Element, int]:
    """Return `chosen` with the marks of attributes added. The parser finds the few elements faster than the walk could.

    Where a role or a style makes an element look like another, such as a cell or a <pre>, that one is put into it.
    """
    found = dict(chosen)

    def add(element: Element, marks: int) -> None:
        found[element] = found.get(element, 0) | marks

    styled = find_styled(sheets, body)
    for element in dict.fromkeys([*body.select(_STYLED), *styled]):
        style = element.attr("style") or _style_of_classes(element)
        style = f"{styled[element]};{style}" if element in styled else style
        style = _telling_style(style if len(style) <= 2 * _STYLE_END else style[:_STYLE_END] + style[-_STYLE_END:])
        if not style and element.attr("hidden") is None and element.tag != "dialog":
            continue
        if element.tag == "dialog" and element.attr("open") is None:
            add(element, _UNSEEN)
        elif element.attr("hidden") not in (None, "until-found") or (style and is_hiding(style, element)):
            add(element, _CONTROLLED if is_folded(element) else _UNSEEN)
        elif "user-select:none" in style and is_line_number(element):
            add(element, _UNSEEN)
        elif tag := _tag_of_style(style, element):
            _put_into(element, tag)
        elif "white-space:pre-" in style and not element.closest("pre, code"):
            _break_lines(element)
    for element in body.select("[role], [itemprop]"):
        role, meaning = element.attr("role") or "", element.attr("itemprop") or ""
        if role in _TABLE_TAGS and element.tag not in _TABLE_TAGS.values():
            _put_into(element, _TABLE_TAGS[role])
        elif role in ("presentation", "math", "textbox") and element.matches(_DRAWN_FORMULA):
            add(element, mark("ornament"))
        elif role == "tooltip" and element.tag == "span":
            add(element, _UNSEEN)
        else:
            add(element, ROLE_MARKS.get(role, 0) | MARKS_OF_NAMES[role] | MARKS_OF_NAMES[meaning])
        if role == "listitem" and element.tag == "span":
            _put_into(element, "div")
        elif role == "heading" and _can_be_heading(element):
            level = element.attr("aria-level")
            _put_into(element, f"h{level}" if f"h{level}" in HEADING_LEVELS else "h2")  # WAI-ARIA's default
        elif role == "checkbox" and element.tag != "input" and element.closest("li, td"):
            element.insert(0, Text(TICKED if element.attr("aria-checked") == "true" else UNTICKED))
        if meaning == "articleBody":
            add(element, mark("article_body"))
    targets, translations = set(), []
    for element in body.select(f"[aria-hidden=true], [aria-controls], [aria-expanded], {_TRANSLATIONS}"):
        if is_hidden := element.attr("aria-hidden") == "true":
            add(element, _ARIA_HIDDEN)
        if (controlled := element.attr("aria-controls")) is not None or element.attr("aria-expanded") is not None:
            add(element, _CONTROLS)
            targets.update((controlled or "").split())
        elif not is_hidden:
            translations += [element] if element.tag == "a" else element.select("a")
    for element in find_language_switcher(translations):
        add(element, _SWITCHER)
    for element in body.select("[id]") if targets else ():
        if element.attr("id") in targets:
            add(element, _CONTROLLED)
    return found


@lru_cache(maxsize=1024)  # a highlighter gives thousands of elements the same few
def _telling_style(style: str) -> str:
    """Return the style in lower case and without spaces, or "" if it has no bearing on the text."""
    style = "".join(style.lower().split())
    return style if _TELLING.search(style) else ""


def _style_of_classes(element: Element) -> str:
    names = (element.attr("class") or "").split()
    return ";".join(_UTILITIES.get(name.removeprefix("text-decoration-"), "") for name in names)


def _tag_of_style(style: str, element: Element) -> str | None:
    is_typed = element.tag == "code" or "monospace" in style
    is_code = (is_typed and "white-space:pre" in style) or (element.tag == "code" and "display:block" in style)
    if is_code or _PREFORMATTED.search(style):
        has_lines = "\n" in element.text.strip() or element.select_one("br, div + div")
        return "pre" if has_lines and not element.closest("pre") and not element.select_one("p, pre, table") else None
    if "line-through" in style:
        return "s"
    if "vertical-align:super" in style:
        return "sup"
    return "div" if element.tag == "span" and "display:block" in style and not element.select_one("[style]") else None


def _can_be_heading(element: Element) -> bool:
    """Sites also give the role to whole comments and to cells, so that a screen reader can jump between them."""
    if element.closest(f"{ANY_HEADING}, td, th") or element.select_one(f"{ANY_HEADING}, p, li, table"):
        return False
    return len(collapse_spaces(element.text)) <= _LONGEST_HEADING


def _break_lines(element: Element) -> None:
    """Put a <br> for each line break in the element's own text, as `pre-wrap` and `pre-line` show them."""
    for node in element.children:
        if type(node) is Text and "\n" in node.data and not node.data.isspace():
            first, *rest = node.data.split("\n")
            node.replace_with(Text(first), *(each for line in rest for each in (Element("br"), Text(line))))


def _put_into(element: Element, tag: str) -> None:
    if tag != element.tag:
        element.wrap_children(Element(tag))
