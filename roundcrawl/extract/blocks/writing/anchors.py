"""The fragment that links to a heading's section."""

from urllib.parse import unquote

from turbohtml import Element, Text

from roundcrawl.extract.blocks.outline import Box, Outline

_MOST_WRAPPERS = 2


def anchor_of(outline: Outline, heading: Box) -> str:
    """Return a heading's fragment without "#", or "". Of several, the one that its own permalink names wins."""
    element, parent = heading.element, outline.boxes[heading.parent]
    inner, names = list(element.iter_elements()), [element.attr("id")]
    if names[0] and not inner:
        return names[0]
    named = [each for each in inner if _name(each)]
    names += [_name(each) for each in named if each.text.strip()]
    if parent.start == heading.start and (parent.tag == "section" or _is_wrapper(parent, heading)):
        names.append(parent.element.attr("id"))
    names += map(_name, named)
    names.append(_name_before(element))
    outer = parent
    for _ in range(_MOST_WRAPPERS):  # an API's manual may put the anchor before a list that the heading opens
        if outer.start == heading.start:
            names += [_name_before(outer.element), outer.element.attr("id") if outer.tag == "li" else None]
            outer = outline.boxes[outer.parent]
    linked = [unquote(href.partition("#")[2]) for each in inner if (href := each.attr("href"))]
    return next(filter(None, [*filter(names.__contains__, linked), *names]), "")


def _name_before(element: Element) -> str | None:
    before = element.previous_sibling
    before = before.previous_sibling if isinstance(before, Text) else before
    if isinstance(before, Element) and before.tag in ("a", "span") and not before.text.strip():
        return _name(before)
    return None


def _is_wrapper(parent: Box, heading: Box) -> bool:
    return parent.end == heading.end or "sect" in (parent.element.attr("class") or "")


def _name(element: Element) -> str | None:
    return element.attr("id") or element.attr("name")
