"""Menus are a third of a page's elements. The parser reads each as one block, far faster than the walk would."""

import re
from collections.abc import Iterable, Iterator

from turbohtml import Element, PlainText

from roundcrawl.extract.blocks.marks import mark
from roundcrawl.extract.blocks.outline import Box, collapse_spaces

_LANDMARKS, _HEADER, _NAMED = mark("<nav>", "<footer>"), mark("<header>"), mark("navigation")
MAY_BE_MENU = _LANDMARKS | _HEADER
_CONTENTS, _CONTENT = mark("toc"), mark("<main>", "<article>")
_FEWEST_LINKS, _FEWEST_LINKS_IN_HEADER = 5, 12
_LONGEST_ITEM = 80
_LONGEST_LANGUAGE, _LONGEST_LABEL = 25, 30
_LANGUAGE_CODE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2,4})?", re.IGNORECASE)
_NO_BULLETS = PlainText(bullet="")


def menu_text(box: Box, parent: Box) -> str | None:
    """Return the box's text if it is a menu. One that was never closed may hold the content, and is none."""
    if box.marks & _CONTENTS or box.marks & parent.inherited & MAY_BE_MENU:  # or it has been asked further out
        return None
    if box.marks & _LANDMARKS or (box.tag == "ul" and (box.marks | parent.marks) & _NAMED):
        fewest = _FEWEST_LINKS
    elif box.marks & _HEADER and not box.inherited & _CONTENT:
        fewest = _FEWEST_LINKS_IN_HEADER
    else:
        return None
    links = len(box.element.select("a"))
    if links < fewest or box.element.select_one("h1, main, article, pre"):
        return None
    text = collapse_spaces(box.element.to_text(_NO_BULLETS))
    return text if len(text) < links * _LONGEST_ITEM else None


def find_language_switcher(links: Iterable[Element]) -> Iterator[Element]:
    """Yield the boxes around these links that hold only a label and the page's versions in other languages."""
    for box in {link.closest("p, ul, div") for link in links}:
        if box is None or box.select_one("h1, h2, h3, pre, table"):
            continue
        names = [link.text.strip() for link in box.select("a")]
        languages = {link.attr("hreflang") for link in box.select("a[hreflang]")}
        is_languages = len(languages) > 1 or all(map(_LANGUAGE_CODE.fullmatch, names))
        if is_languages or box.select_one("a[hreflang][rel=alternate]"):
            unlinked = sum(map(str.isalnum, box.text)) - sum(map(str.isalnum, "".join(names)))
            if unlinked <= _LONGEST_LABEL and max(map(len, names)) <= _LONGEST_LANGUAGE:
                yield box
