"""Cookies in memory (RFC 6265, 5.2 to 5.4), which never leave their registrable domain."""

import re
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from math import inf

from roundcrawl.web.urls import domain_of

_MAX_DOMAINS = 10_000
_MAX_COOKIES_A_DOMAIN = 50
_MAX_COOKIE_BYTES = 4096
_MAX_BYTES_A_DOMAIN = 7000  # servers commonly refuse a header line of 8 kB
_SECONDS = re.compile(r"-?[0-9]{1,18}")


@dataclass(frozen=True, slots=True)
class _Cookie:
    name: str
    value: str
    domain: str
    subdomains: bool
    path: str
    secure: bool
    expires_at: float

    @property
    def size(self) -> int:
        return len(self.name) + len(self.value) + len(self.path)

    def goes_to(self, host: str, path: str) -> bool:
        if host != self.domain and not (self.subdomains and host.endswith("." + self.domain)):
            return False
        return path == self.path or path.startswith(self.path.removesuffix("/") + "/")


class CookieJar:
    """When full, it forgets the cookies and domains that were set longest ago."""

    def __init__(self) -> None:
        self._by_domain: dict[str, list[_Cookie]] = {}

    def header(self, host: str, target: str, secure: bool, now: float) -> str:
        """The value of the Cookie header, which may be empty."""
        if not self._by_domain or not (cookies := self._by_domain.get(domain_of(host))):
            return ""
        path = target.partition("?")[0]
        due = [c for c in cookies if c.expires_at > now and (secure or not c.secure) and c.goes_to(host, path)]
        due.sort(key=lambda cookie: -len(cookie.path))
        return "; ".join(f"{cookie.name}={cookie.value}" for cookie in due)

    def store(self, host: str, target: str, set_cookie: str, now: float) -> None:
        new = _parse(host, target, set_cookie, now)
        if new is None or new.size > _MAX_COOKIE_BYTES:
            return
        domain = domain_of(host)
        others = [
            old
            for old in self._by_domain.pop(domain, ())
            if (old.name, old.domain, old.path) != (new.name, new.domain, new.path)
        ]
        cookies = [cookie for cookie in (*others, new) if cookie.expires_at > now][-_MAX_COOKIES_A_DOMAIN:]
        while sum(cookie.size for cookie in cookies) > _MAX_BYTES_A_DOMAIN:
            del cookies[0]
        if cookies:
            self._by_domain[domain] = cookies
        if len(self._by_domain) > _MAX_DOMAINS:
            del self._by_domain[next(iter(self._by_domain))]


def _parse(host: str, target: str, set_cookie: str, now: float) -> _Cookie | None:
    (name, equals, value), *rest = (part.partition("=") for part in set_cookie.split(";"))
    if not equals or not name.strip(" \t"):
        return None
    attributes = {key.strip().lower(): setting.strip() for key, _, setting in rest}
    domain = attributes.get("domain", "").removeprefix(".").lower()
    if domain and domain != host and not (host.endswith("." + domain) and len(domain) >= len(domain_of(host))):
        return None
    path = attributes.get("path", "")
    if not path.startswith("/"):
        path = target.partition("?")[0].rpartition("/")[0] or "/"
    return _Cookie(
        name=name.strip(" \t"),
        value=value.strip(" \t"),
        domain=domain or host,
        subdomains=bool(domain),
        path=path,
        secure="secure" in attributes,
        expires_at=_expiry(attributes, now),
    )


def _expiry(attributes: dict[str, str], now: float) -> float:
    if _SECONDS.fullmatch(max_age := attributes.get("max-age", "")):
        return now + int(max_age)
    with suppress(ValueError, OverflowError, IndexError):
        if date := parsedate_tz(attributes.get("expires", "")):
            return mktime_tz(date)
    return inf
