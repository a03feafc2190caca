"""The name that a page shares with its source and its print view: page.html, page.md, _sources/page.rst.txt."""

import re
from functools import lru_cache

from xxhash import xxh3_64_intdigest

from roundcrawl.web.urls import host_of, route_of, target_of

SOURCES_FOLDER = "/_sources/"  # where Sphinx publishes the source of each page
_EXTENSIONS = "x?html?|php|aspx?|md|mdx|markdown|rst|adoc|ipynb|txt|pdf|docx?|odt|rtf|epub"
_ENDING = re.compile(rf"(?:/index|/readme)?(?:\.(?:{_EXTENSIONS})){{0,3}}/?$", re.IGNORECASE)


@lru_cache(maxsize=1 << 16)  # each step of finding a round's copies asks again
def name_key(url: str) -> int:
    """Return the bucket of the URLs with this one's name. It is stored, so a change needs the buckets rebuilt."""
    path, _, query = target_of(url).partition("?")
    name = _ENDING.sub("", path.replace(SOURCES_FOLDER, "/"))
    return xxh3_64_intdigest(f"{host_of(url)}{name}?{query}{route_of(url)}".encode())
