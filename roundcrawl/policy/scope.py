"""Works out what a seed brings into scope. A seed that a redirect added brings no more than the original meant."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from roundcrawl.web.urls import domain_of, host_of, target_of

_FILE = re.compile(r"\.[A-Za-z]\w*$")
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2,4})?", re.I)
_FIRST_PAGE = re.compile(
    r"(?:index|default|home(?:page)?|main(?:[-_]page)?|start|welcome|intro(?:duction)?|overview|getting[-_]started"
    r"|readme)(?:\.[a-z]+)?",
    re.I,
)
_SHORTEST_NAME = 4


@dataclass(frozen=True)
class Reach:
    is_domain: bool  # every host of its domain is in scope, and not only its own and the `www.` twin
    prefix: str | None  # the path prefix in scope, or None for the seed's page alone


def reach_of(seed: str, scope: str, added_by: Mapping[str, str | None]) -> Reach:
    """Return the scope of a seed. `added_by` maps each seed that a redirect added to the URL that redirected."""
    if (source := added_by.get(seed)) is None:
        return Reach(scope == "domain", _directory(seed) if scope == "prefix" else "/")
    arrival, outside = _arrival(seed, scope, added_by)
    if outside and _is_page_on_a_platform(arrival, outside):
        directory = _directory(seed, of_first_page=True)
        return Reach(False, None if directory == "/" else directory)
    is_own_domain = not outside or _site_name(arrival) in (_site_name(outside), _own_host(arrival).partition(".")[0])
    return Reach(scope == "domain" and is_own_domain, _moved_directory(seed, source) if scope == "prefix" else "/")


def as_directory(url: str) -> str:
    """Return the URL's path with a final slash."""
    return target_of(url).partition("?")[0].removesuffix("/") + "/"


def _arrival(seed: str, scope: str, added_by: Mapping[str, str | None]) -> tuple[str, str | None]:
    """Return the URL at which the seed's redirects entered its site, and the outside URL before it, if any."""
    site_of = (lambda url: domain_of(host_of(url))) if scope == "domain" else _own_host
    passed = {seed}
    while (source := added_by.get(seed)) and source not in passed:
        if site_of(source) != site_of(seed):
            return seed, source
        passed.add(seed := source)
    return seed, None


def _is_page_on_a_platform(target: str, source: str) -> bool:
    """Whether a redirect leads to one page on a shared platform, and not to a moved site or a front page."""
    segments = _segments(target)
    is_front_page = all(_LANGUAGE.fullmatch(each) or _FIRST_PAGE.fullmatch(each) for each in segments)
    if is_front_page or segments == _segments(source):
        return False
    if domain_of(host_of(target)) == domain_of(host_of(source)):  # as from me.example.org to example.org/@me
        own_name = _own_host(source).partition(".")[0]
        return _own_host(target) == domain_of(host_of(target)) and own_name in (each.lstrip("@~") for each in segments)
    name = _site_name(source)
    return len(name) < _SHORTEST_NAME or name not in host_of(target)


def _moved_directory(target: str, source: str) -> str:
    """Return the prefix after a redirect: /docs may lead to a renamed directory, or to the first page in one."""
    segments, own = _segments(target), _directory(target, of_first_page=True)
    is_bare_name = (
        len(segments) > 1 and own == as_directory(target) and not target_of(target).partition("?")[0].endswith("/")
    )
    parent = own.removesuffix("/").rpartition("/")[0] + "/"
    is_renamed = segments[-1:] == _segments(source)[-1:] or as_directory(source).startswith(parent)
    return parent if is_bare_name and not is_renamed else own


def _directory(url: str, *, of_first_page: bool = False) -> str:
    """/docs, /docs/ and /docs/index.html all stand for /docs/. With `of_first_page`, so does /docs/intro."""
    parent, _, name = target_of(url).partition("?")[0].rpartition("/")
    if _FILE.search(name):
        return f"{parent}/"
    parent, _, name = as_directory(url).removesuffix("/").rpartition("/")
    return f"{parent}/" if of_first_page and parent and _FIRST_PAGE.fullmatch(name) else as_directory(url)


def _segments(url: str) -> list[str]:
    return [segment for segment in target_of(url).partition("?")[0].split("/") if segment]


def _own_host(url: str) -> str:
    return host_of(url).removeprefix("www.")


def _site_name(url: str) -> str:
    return domain_of(host_of(url)).partition(".")[0]
