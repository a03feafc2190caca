"""The marks that come from attributes other than class and id: roles, microdata, and what is hidden."""

import re
from collections.abc import Mapping

from turbohtml import Element

from roundcrawl.extract.blocks.marks import MARKS_OF_NAMES, ROLE_MARKS, mark

_UNSEEN, _ARIA_HIDDEN, _CONTROLS = mark("unseen"), mark("aria_hidden"), mark("controls")
_CONTROLLED = mark("controlled")
_HIDING = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE).search


def marks_of_attributes(body: Element, chosen: Mapping[Element, int]) -> dict[Element, int]:
    """Return `chosen` with these marks added. The parser finds the few elements faster than the walk could ask."""
    found = dict(chosen)

    def add(element: Element, marks: int) -> None:
        found[element] = found.get(element, 0) | marks

    for element in body.select("[style*=none i], [style*=hidden i], [hidden], dialog:not([open])"):
        is_hidden = element.attr("hidden") not in (None, "until-found") or _HIDING(element.attr("style") or "")
        if is_hidden or element.tag == "dialog":
            add(element, _UNSEEN)
    for element in body.select("[role], [itemprop]"):
        role, meaning = element.attr("role") or "", element.attr("itemprop") or ""
        add(element, ROLE_MARKS.get(role, 0) | MARKS_OF_NAMES[role] | MARKS_OF_NAMES[meaning])
        if meaning == "articleBody":
            add(element, mark("article_body"))
    for element in body.select("[aria-hidden=true]"):
        add(element, _ARIA_HIDDEN)
    targets = set()
    for element in body.select("[aria-controls], [aria-expanded]"):
        add(element, _CONTROLS)
        targets.update((element.attr("aria-controls") or "").split())
    for element in body.select("[id]") if targets else ():
        if element.attr("id") in targets:
            add(element, _CONTROLLED)
    return found
