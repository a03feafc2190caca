"""What a page's metadata says of it, which helps to find its headline and its first paragraph."""

import re
from dataclasses import dataclass

from roundcrawl.web.html import Document

_TYPES = re.compile(r'"@type"\s*:\s*\[?\s*"(\w+)"').findall
_LONGEST_LINE = 400


@dataclass(frozen=True)
class DeclaredSummary:
    """The title, description and types that a page declares."""

    title: str
    description: str
    kinds: str  # its types in Open Graph and schema.org, and the classes of its body, in lower case

    @property
    def is_article(self) -> bool:
        return "article" in self.kinds or "blogposting" in self.kinds

    @property
    def is_thread(self) -> bool:
        return "discussionforumposting" in self.kinds or "qapage" in self.kinds


def summarize(document: Document) -> DeclaredSummary:
    """Read what the page declares of itself."""
    kinds = [document.first_meta("og:type") or ""]
    for script in document.tree.select('script[type="application/ld+json"]'):
        kinds += _TYPES(script.text)
    kinds += [element.attr("itemtype") or "" for element in document.tree.select("[itemtype]")]
    body = document.tree.select_one("body")
    kinds.append((body.attr("class") or "") if body else "")
    title = document.first_meta("og:title") or document.title()
    return DeclaredSummary(
        _line(title), _line(document.first_meta("description", "og:description")), " ".join(kinds).lower()
    )


def _line(text: str | None) -> str:
    return " ".join((text or "")[:_LONGEST_LINE].split())
