"""Tells the print view of an HTML page, whose title may have lost the site's name and gained a word."""

import re

from roundcrawl.policy.copies.titles import title_parts
from roundcrawl.web.urls import target_with_route

_PRINT = (
    r"print(?:able|er|view|page)?|druck(?:en|ansicht|version)|imprim\w+|impress[aã]o|stampa|afdrukken"
    r"|печат\w+|打印|印刷"
)
_PRINT_URL = re.compile(rf"[/?&=.](?:{_PRINT}|printer[-_]?friendly)(?=$|[/?&=.])", re.IGNORECASE)
_AMP_OR_REPLY = re.compile(r"[/?&=.](?:amp|replytocom)(?=$|[/?&=.])", re.IGNORECASE)
_PRINT_LABEL = re.compile(
    rf"(?:(?:versi\w+|версия) (?:\w+ )?)?(?:{_PRINT})(?: (?:friendly|version|view|preview|page))*"
)
_SEGMENTS = re.compile(r"[^/?&=.]+").findall
_MOST_ADDED_WORDS = 3


def is_print_url(url: str) -> bool:
    return bool(_PRINT_URL.search(target_with_route(url)))


def is_view_url(url: str) -> bool:
    """Whether a URL is that of a page's print view, its AMP version, or its form for a reply."""
    return is_print_url(url) or bool(_AMP_OR_REPLY.search(url))


def is_print_view(url: str, title: str, page_url: str, page_title: str) -> bool:
    """Whether a URL and its title are those of a page's print view.

    "Nurse | Works" and "Pilot | Works" have the same shape as such a pair of titles, so there has to be more: the added
    words say "print", or the URL is the page's own with an addition.
    """
    parts, words = title_parts(page_title), f" {' '.join(title_parts(title))} "
    headlines = {*parts[:1], *sorted(parts, key=len)[-1:]}  # if these are two, one may be the site's name
    extends_url = set(_SEGMENTS(target_with_route(page_url))) < set(_SEGMENTS(target_with_route(url)))
    for headline in (each for each in headlines if f" {each} " in words):
        added = words.replace(f" {headline} ", " ", 1).strip()
        lacks_site_name = not any(f" {part} " in words for part in parts if part != headline)
        is_likely = extends_url and (is_print_url(url) or (len(headlines) == 1 < len(parts) and lacks_site_name))
        if _PRINT_LABEL.fullmatch(added) or (is_likely and len(added.split()) <= _MOST_ADDED_WORDS):
            return True
    return False
