"""What a page's own <style> elements hide or strike out, by a rule that names one class or id."""

import re
from functools import cache, lru_cache, partial

from turbohtml import Element

_LONGEST_SHEET = 20_000  # a longer one is a theme's, which takes long to read, and hides what its scripts will show
_MOST_RULES, _MOST_NAMED = 40, 1000
_MOST_ELEMENTS = 40  # a box with more is a widget, which is hidden only until its script has laid it out
# Not `visibility`, by which a page hides its parts until they are styled.
# Each starts with a literal, which makes for a quicker search than one pattern for all.
_TELLING = tuple(map(re.compile, (r"display ?:\s*none", r"-\d\d\d\d+p", "line-through")))
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--", re.DOTALL)
_SIMPLE_SELECTOR = re.compile(r"(?:[a-z][a-z\d]*)?[.#][A-Za-z_][\w-]*", re.ASCII).fullmatch
_SHOWING = re.compile(r"display ?:\s*+(?!none)|visibility ?:\s*visible|animation")


def find_styled(sheets: list[Element], body: Element) -> dict[Element, str]:
    """Return the declarations for the elements that such a rule names, unless any other rule may show them."""
    rules = dict(list(_styles_by_selector(sheets).items())[-_MOST_RULES:])
    if not rules or not (named := body.select(", ".join(rules))):
        return {}
    may_show = cache(partial(_may_show, "".join(sheet.text for sheet in sheets)))
    styled = {}
    for element in named[:_MOST_NAMED]:
        names = [f".{name}" for name in (element.attr("class") or "").split()]
        names += [f"#{name}"] if (name := element.attr("id")) else []
        is_shown = _SHOWING.search(element.attr("style") or "") or len(element.select("*")) > _MOST_ELEMENTS
        if not is_shown and not any(map(may_show, names)):
            styled[element] = ";".join(rules.get(tag + name, "") for name in names for tag in ("", element.tag))
    return styled


def _styles_by_selector(sheets: list[Element]) -> dict[str, str]:
    """Return the declarations of each rule that may hide or strike out text on any screen."""
    rules: dict[str, str] = {}
    for sheet in sheets:
        is_used = sheet.attr("media") in (None, "", "all", "screen") and not sheet.closest("noscript, template")
        if is_used and len(text := sheet.text) <= _LONGEST_SHEET:
            rules.update(_telling_rules(text))
    return rules


@lru_cache(maxsize=64)  # the pages of a site have the same
def _telling_rules(sheet: str) -> dict[str, str]:
    sheet = _COMMENT.sub("", sheet) if "/*" in sheet or "<!--" in sheet else sheet
    rules: dict[str, str] = {}
    depth = counted = 0
    for start in sorted(
        {sheet.rfind("{", 0, each.start()) for pattern in _TELLING for each in pattern.finditer(sheet)}
    ):
        depth, counted = depth + sheet.count("{", counted, start) - sheet.count("}", counted, start), start
        if start > 0 and depth == 0:  # and so not within @media
            selectors = sheet[sheet.rfind("}", 0, start) + 1 : start].rpartition(";")[2].split(",")
            declarations = sheet[start + 1 :].partition("}")[0]
            rules |= dict.fromkeys(filter(_SIMPLE_SELECTOR, map(str.strip, selectors)), declarations)
    return rules


def _may_show(sheets: str, name: str) -> bool:
    """Whether a rule for this class or id shows an element, as on a wide screen or once it is open."""
    rests = sheets.split(name)[1:]
    return ":" in name or any(not rest[:1].isalnum() and _SHOWING.search(rest.partition("}")[0]) for rest in rests)
