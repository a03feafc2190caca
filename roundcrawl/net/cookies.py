"""Cookies in memory. aiohttp's jar knows no public suffixes, so each registrable domain has a jar of its own."""

import logging
import re
from collections.abc import Iterable

from aiohttp import CookieJar
from yarl import URL

from roundcrawl.web.urls import domain_of, host_of

_MAX_COOKIES = 20_000  # a jar counts as one more
_QUOTE = "\u201c"  # the jar would strip a value's quotes, where browsers send them back; Latin-1 has no such character
_DOMAIN = re.compile(r";\s*domain\s*=[^;]*", re.IGNORECASE)  # which the jar matches in lower case alone
_JAR_LOG = logging.getLogger("aiohttp.internal")


class _Jar(CookieJar):
    @classmethod
    def _parse_date(cls, date_str: str) -> int | None:
        """Correct aiohttp, which reads the epoch (the usual date for deleting a cookie) as no date at all."""
        seconds = super()._parse_date(date_str)
        return -1 if seconds == 0 else seconds


class Cookies:
    """The cookies of a batch, as Latin-1 text. When full, it forgets the domains that set one longest ago."""

    def __init__(self) -> None:
        self._jars: dict[str, CookieJar] = {}
        self._sizes: dict[str, int] = {}  # as of each jar's last cookie, oldest first
        self._count = 0

    def header(self, url: str) -> str:
        """Return the value of the Cookie header for a request to `url`, or ""."""
        jar = self._jars.get(domain_of(host_of(url))) if self._jars else None
        due = jar.filter_cookies(URL(url, encoded=True)).values() if jar else ()
        return "; ".join(f"{cookie.key}={cookie.value}" for cookie in due).replace(_QUOTE, '"')

    def store(self, url: str, set_cookies: Iterable[str]) -> None:
        domain = domain_of(host_of(url))
        jar = self._jars.get(domain) or _Jar(unsafe=True, quote_cookie=False)  # "unsafe" admits addresses
        lines = [_DOMAIN.sub(lambda found: found[0].lower(), line).replace('"', _QUOTE) for line in set_cookies]
        _JAR_LOG.addFilter(silence := lambda _: False)  # it warns of each cookie with an odd name
        try:
            jar.update_cookies_from_headers(lines, URL(url, encoded=True))
        finally:
            _JAR_LOG.removeFilter(silence)
        jar.clear(lambda cookie: 0 < len(cookie["domain"]) < len(domain.strip("[]")))
        self._count += len(jar) + 1 - self._sizes.pop(domain, 0)
        self._jars[domain], self._sizes[domain] = jar, len(jar) + 1
        while self._count > _MAX_COOKIES:
            del self._jars[oldest := next(iter(self._sizes))]
            self._count -= self._sizes.pop(oldest)
