"""A simulated web: sites, what they answer, and what a good crawler does there."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from tests.support.ports import free_port

HTML = "text/html; charset=utf-8"
ALLOWED_NETWORK = "127.10.0.0/16"  # every site lives here, unless it tests the address guard


@dataclass
class Request:
    """One request, as the server saw it. Times are time.monotonic()."""

    method: str
    host: str
    ip: str
    target: str
    headers: dict[str, str]
    start: float
    end: float = 0.0
    status: int = 0
    body: bytes = b""


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)  # values go out as Latin-1
    type: str | None = HTML
    manner: Literal["whole", "reset", "cut", "drip"] = "whole"


Handler = Callable[[Request], Reply]


@dataclass
class Site:
    """One host. `case` names what it tests."""

    case: str
    host: str
    ip: str
    port: int
    seeded: bool = True
    latency: float = 0.0
    pages: dict[str, Reply | Handler] = field(default_factory=dict)
    fallback: Handler | None = None

    must: set[str] = field(default_factory=set)  # targets that have to be requested
    never: set[str] = field(default_factory=set)  # targets that may not be
    texts: dict[str, str] = field(default_factory=dict)  # target -> words its document holds
    unstored: set[str] = field(default_factory=set)  # targets that may not become documents
    most: int | None = None  # requests in all
    gap: float = 0.0  # seconds between requests, where the site asks for more than the default

    def url(self, target: str = "/") -> str:
        return f"http://{self.host}:{self.port}{target}"

    def answer(self, request: Request) -> Reply:
        found = self.pages.get(request.target, self.fallback)
        if found is None:
            return Reply("<h1>Not found</h1>", 404)
        return found if isinstance(found, Reply) else found(request)


Rule = Callable[[list[Request]], str | None]  # returns the fault, if there is one


@dataclass
class Web:
    """Sites that are crawled together, and the settings to crawl them with."""

    delay: float
    settings: dict[str, object] = field(default_factory=dict)
    sites: dict[str, Site] = field(default_factory=dict)
    rules: dict[str, Rule] = field(default_factory=dict)
    twins: dict[str, list[list[str]]] = field(default_factory=dict)  # URLs that make one document
    log: list[Request] = field(default_factory=list)
    lookups: list[str] = field(default_factory=list)  # names asked of the DNS server (type A)
    port: int = field(default_factory=free_port)

    def site(self, case: str, *, name: str = "", ip: str = "", seeded: bool = True) -> Site:
        high, low = divmod(len(self.sites), 250)
        ip = ip or f"127.10.{high}.{low + 1}"
        site = Site(case, name or ip, ip, self.port, seeded)
        self.sites[site.host] = site
        return site

    def seeds(self) -> list[str]:
        return [site.url() for site in self.sites.values() if site.seeded]

    def seen(self, site: Site) -> list[Request]:
        return [request for request in self.log if request.host == site.host]
