"""Whether a page stands at the address for its language. A site often serves what it has not translated at them all."""

import re
from collections.abc import Sequence
from functools import lru_cache

from roundcrawl.extract.language import primary_language
from roundcrawl.policy.copies.standing import LanguageFit
from roundcrawl.web.urls import normalize

# As in de.example.org, /de/, /docs/de-at/, page.de.html and ?lang=de.
_IN_URL = re.compile(
    r"(?:/|\.(?=[\w-]+\.html?\b)|[?&](?:lang|language|locale|hl)=)([a-z]{2})(?:[-_][a-z]{2,4})?(?=[/.?&]|$)", re.I
)


def language_fit(url: str, language: str | None, alternates: Sequence[tuple[str, str]], base: str) -> LanguageFit:
    """Compare a page's language with those that its URL is for. `alternates` are its `hreflang` tags and URLs."""
    tags = [tag.lower() for tag, href in alternates if normalize(href, base) == url]
    meant = set(map(primary_language, tags)) - {None} or set(filter(_is_language, map(str.lower, _IN_URL.findall(url))))
    has_other_address = not tags and any(primary_language(tag) == language for tag, _ in alternates)
    if language and (language not in meant if meant else has_other_address):
        return LanguageFit.OTHER_LANGUAGE
    return LanguageFit.DEFAULT if "x-default" in tags else LanguageFit.FITS


@lru_cache
def _is_language(code: str) -> bool:
    from babel.localedata import exists

    return exists(code)
