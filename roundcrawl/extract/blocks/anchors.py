"""The fragment that links to a heading's section."""

from itertools import islice
from urllib.parse import unquote

from turbohtml import Element

from roundcrawl.extract.blocks.outline import Box, Outline


def anchor_of(outline: Outline, heading: Box) -> str:
    """Without "#", and empty if there is none. Of several, the one that the heading's own permalink names."""
    element = heading.element
    names = [element.attr("id"), *(_name(inner) for inner in element.select("[id], a[name]") if inner.text.strip())]
    parent = outline.boxes[heading.parent]
    if parent.start == heading.start and (parent.tag == "section" or _is_wrapper(parent, heading)):
        names.append(parent.element.attr("id"))
    names += [_name(inner) for inner in element.select("[id], a[name]")]
    before = next((node for node in islice(element.previous_siblings, 2) if isinstance(node, Element)), None)
    if before is not None and before.tag in ("a", "span") and not before.text.strip():
        names.append(_name(before))
    linked = [unquote((link.attr("href") or "").partition("#")[2]) for link in element.select("a[href]")]
    return next((name for name in [*linked, *names] if name and name in names), "")


def _is_wrapper(parent: Box, heading: Box) -> bool:
    return parent.end == heading.end or "sect" in (parent.element.attr("class") or "")


def _name(element: Element) -> str | None:
    return element.attr("id") or element.attr("name")
