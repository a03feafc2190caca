"""The links of a page that name a place in a page, and the names by which its own places can be reached."""

import re
from collections.abc import Collection, Mapping, Sequence
from urllib.parse import unquote

from roundcrawl.web.links import trim_text
from roundcrawl.web.urls import route_of, without_route

# The top of any page (HTML 7.4.6.3), and what scripts and viewers read: routes, and parameters such as `page=2`.
_NAMES_NO_ELEMENT = re.compile(r"top$|[!?]|.*[/=]", re.IGNORECASE).match


def with_decoded(ids: Sequence[str]) -> list[str]:
    """Return `ids` as decoded fragments name them. A browser also tries a fragment with its escapes."""
    return [*ids, *(unquote(name) for name in ids if "%" in name)]


def anchors_to_check(fragments: Mapping[tuple[str, str], str], url: str, ids: Collection[str] | None) -> dict[str, str]:
    """Return the text of each link to an element, by its URL with the decoded fragment.

    `fragments` is as in `Links`. Most lead to `ids`, those of the page itself, and are settled here.
    """
    anchors: dict[str, str] = {}
    own_url, own_ids = without_route(url), None if ids is None or route_of(url) else set(ids)
    for (target, fragment), text in fragments.items():
        name = unquote(fragment.partition(":~:")[0].rstrip())  # the rest is a text to scroll to
        is_settled = target == own_url and (own_ids is None or name in own_ids)
        if name and not is_settled and not _NAMES_NO_ELEMENT(name):
            anchors.setdefault(f"{target}#{name}", trim_text(text))
    return anchors
