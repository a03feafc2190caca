"""Repeatable page content: prose, articles and sitemaps."""

from __future__ import annotations

import random
from collections.abc import Iterable
from functools import cache
from itertools import accumulate

from .model import Reply, Site

_COMMON = [
    "the",
    "of",
    "and",
    "to",
    "in",
    "that",
    "is",
    "for",
    "it",
    "with",
    "as",
    "was",
    "on",
    "be",
    "by",
    "at",
    "this",
    "from",
    "or",
    "have",
    "an",
    "they",
    "but",
]


@cache
def _sentences() -> list[str]:
    rng = random.Random(0)
    syllables = [c + v for c in "bcdfghlmnprstvw" for v in ("a", "e", "i", "o", "u", "an", "er")]
    words = _COMMON + ["".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(8000)]
    weights = list(accumulate(1 / (rank + 8) for rank in range(len(words))))
    return [
        " ".join(rng.choices(words, cum_weights=weights, k=rng.randint(10, 24))).capitalize() + "."
        for _ in range(20000)
    ]


def prose(key: str, paragraphs: int = 5) -> str:
    """Paragraphs of about 70 words that belong to `key` alone."""
    rng = random.Random(key)
    return "\n".join(f"<p>{' '.join(rng.choices(_sentences(), k=4))}</p>" for _ in range(paragraphs))


def anchors(links: Iterable[str]) -> str:
    return "".join(f'<li class="item"><a href="{link}">More {n}</a></li>' for n, link in enumerate(links))


def article(key: str, links: Iterable[str] = (), *, head: str = "", lead: str = "", paragraphs: int = 5) -> str:
    return (
        f"<!doctype html><html><head>{head}<title>Story</title></head><body>"
        f"<nav><ul>{anchors(links)}</ul></nav>"
        f"<main><article><h1>Story</h1>{lead}{prose(key, paragraphs)}</article></main></body></html>"
    )


def publish(site: Site, target: str, links: Iterable[str] = (), *, head: str = "", must: bool = True) -> Reply:
    """Put an article of its own at `target`."""
    reply = site.pages[target] = Reply(article(site.host + target, links, head=head))
    if must:
        site.must.add(target)
    return reply


def home(site: Site, must: Iterable[str] = (), never: Iterable[str] = ()) -> None:
    """A front page linking to articles that have to be fetched, and to some that may not be."""
    must, never = list(must), list(never)
    publish(site, "/", must + never)
    for target in must + never:
        publish(site, target, must=target in must)
    site.never.update(never)


def robots(site: Site, text: str | bytes) -> None:
    site.pages["/robots.txt"] = Reply(text, type="text/plain")


def redirect(location: str, status: int = 301) -> Reply:
    return Reply(status=status, headers={"Location": location})


def urlset(urls: Iterable[str]) -> str:
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
