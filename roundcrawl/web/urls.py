"""The normal form of a URL, which is both its identity and what is requested.

It is the WHATWG serialisation without userinfo, fragment, a host's trailing dot, tracking parameters and
session ids, and with escapes of unreserved characters decoded. It always reads `scheme://host[:port]/...`
in ASCII, so its parts can be had by slicing.

A page of an app may also have a route: a fragment such as `#/docs/api` or `#!about`. That is part of its identity, but
is never requested.
"""

import re
from hashlib import md5

from ada_url import URL, join_url

from roundcrawl.web import suffixes
from roundcrawl.web.tracking import without_tracking

MAX_URL_LENGTH = 4096

_DEFAULT_PORTS = {"http": 80, "https": 443, "ftp": 21, "ws": 80, "wss": 443}
_HAS_NOTHING_TO_CLEAN = re.compile(r"https?://[^/@:]++(?<!\.)(?::\d+)?/[^%;?]*+").fullmatch
_PARTS = re.compile(r"([a-z][a-z0-9+.-]*)://(?:[^/?@]*@)?(\[[^\]]*\]|[^/?:]*)(:\d+)?(.*)").fullmatch
# RFC 3986 2.3. An escape behind a stray "%" stays, since decoding it could spell a new escape.
_UNRESERVED_ESCAPE = re.compile(r"%(?<!%%)(?<!%[0-9A-F]%)(2[DE]|3[0-9]|[46][1-9A-F]|[57][0-9A]|5F|7E)", re.IGNORECASE)
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*+://").match
_SURROGATE = re.compile("[\ud800-\udfff]")
_HOST_NAME = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*|\[[0-9a-f:]+\]").fullmatch
_MAX_HOST_LENGTH = 253
_ROUTE = re.compile(r"[^#]*+#([/!].*?)(?:#|:~:|$)").match  # up to its own anchor, or a text fragment


def normalize(url: str, base: str | None = None) -> str | None:
    """The normal form of `url`, resolved against `base`. None if it is invalid or names no host."""
    if not url.isascii():
        url = _SURROGATE.sub("\ufffd", url)
    try:
        href = join_url(base, url) if base else URL(url).href
    except ValueError:
        # An absolute URL does not need its base to be valid.
        return normalize(url) if base else None
    href = href.partition("#")[0]
    if _HAS_NOTHING_TO_CLEAN(href):
        return href
    parts = _PARTS(href)
    if parts is None:
        return None
    scheme, written_host, port, target = parts.groups("")
    host = written_host.rstrip(".").lower()
    if not host:
        return None
    if not target.startswith("/"):
        target = "/" + target
    cleaned = f"{scheme}://{host}{port}{_clean(target)}"
    # Cleaning can uncover more for the parser: "/a/..;jsessionid=1" is left as a dot segment.
    return href if cleaned == href else normalize(cleaned)


def normalize_with_route(url: str, base: str | None = None) -> str | None:
    """Like `normalize`, but a route stays. One that is only `#/` or `#!` names the page that has none."""
    page = normalize(url, base)
    if page is None or "#" not in url or not page.startswith("http"):
        return page
    found = _ROUTE(join_url(page, _SURROGATE.sub("\ufffd", url[url.index("#") :])))
    route = _clean(found[1]) if found else ""
    return f"{page}#{route}" if route.strip("/!?") else page


def without_route(url: str) -> str:
    """The URL that is requested for a page."""
    return url.partition("#")[0]


def route_of(url: str) -> str:
    """The route of a normal URL, without its "#", or "" if it has none."""
    return url.partition("#")[2]


def _clean(target: str) -> str:
    return without_tracking(_UNRESERVED_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), target))


def has_scheme(text: str) -> bool:
    """Whether typed text starts with `scheme://`. The URL parser would also take "localhost:" for a scheme."""
    return _SCHEME(text) is not None


def scheme_of(url: str) -> str:
    return url[: url.index(":")]


def host_of(url: str) -> str:
    """The host without its port. An IPv6 address keeps its brackets."""
    authority = url.split("/", 3)[2]
    return authority if authority.endswith("]") else authority.rsplit(":", 1)[0]


def port_of(url: str) -> int:
    """The port as written, else the scheme's default, else 0."""
    authority = url.split("/", 3)[2]
    if ":" in authority and not authority.endswith("]"):
        return int(authority.rpartition(":")[2])
    return _DEFAULT_PORTS.get(scheme_of(url), 0)


def origin_of(url: str) -> str:
    """Scheme, host and port, as in "https://example.org:8443"."""
    return "/".join(url.split("/", 3)[:3])


def target_of(url: str) -> str:
    """Path and query, as they go in the request line."""
    return without_route(target_with_route(url))


def target_with_route(url: str) -> str:
    """Path, query and route: all that tells a page from the others of its origin."""
    return url[len(origin_of(url)) :] or "/"


def domain_of(host: str) -> str:
    """Return the registrable domain by the installed suffix list. A store's shards use the list that it pinned."""
    return suffixes.installed().domain_of(host)


def matches_wildcard(pattern: str, host: str) -> bool:
    """Whether `pattern` is like `*.example.org`, and `host` is example.org or below it. SQL has store/wildcards.sql."""
    return pattern.startswith("*.") and f".{host}".endswith(pattern[1:])


def twins(host: str) -> tuple[str, ...]:
    """Return the names of one site: `host`, and the same with or without `www.`. An IP address has only one."""
    bare = host.removeprefix("www.")
    if bare.startswith(("www.", "[", "*")) or bare.rpartition(".")[2].isdecimal():
        return (host,)
    return host, f"www.{host}" if host == bare else bare


def twin_url(url: str) -> str:
    """`url` with `www.` added to its host, or taken off."""
    scheme, _, rest = url.partition("://")
    return f"{scheme}://{rest.removeprefix('www.')}" if rest.startswith("www.") else f"{scheme}://www.{rest}"


def normalize_host(text: str) -> str | None:
    """The normal host in what an operator typed: a name, an address, either with a port, or a URL."""
    text = text.strip()
    if has_scheme(text):
        url = normalize(text)
        # Only the web's own schemes get international names and addresses parsed.
        url = url and normalize(f"http://{host_of(url)}")
    elif "@" in text:
        return None
    else:
        url = normalize(f"http://{text}") or normalize(f"http://[{text}]")
    if url is None:
        return None
    host = host_of(url)
    return host if is_valid_host(host) else None


def names_a_path(text: str) -> bool:
    """Whether text typed for a host also has a path, query or fragment, which `normalize_host` drops."""
    return bool(re.search(r"[/\\?#].", re.sub(r"^([A-Za-z][\w+.-]*:)?[/\\]+", "", text.strip())))


def is_valid_host(host: str) -> bool:
    """Whether a normal host could exist. WHATWG lets through commas, quotes and empty labels."""
    return len(host) <= _MAX_HOST_LENGTH and _HOST_NAME(host) is not None


def url_id(url: str) -> int:
    """An unsigned 64-bit id, equal to DuckDB's `md5_number_lower(url)`."""
    return int.from_bytes(md5(url.encode(), usedforsecurity=False).digest()[8:], "little")
