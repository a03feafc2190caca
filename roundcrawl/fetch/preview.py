"""Fetches single pages through the gate, outside any round, and stores nothing."""

import time
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, replace

from roundcrawl.errors import CrawlError
from roundcrawl.extract.parsing import PageParser, ParsedPage
from roundcrawl.extract.records import ParseFailure
from roundcrawl.fetch.gate import location
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.hosts import Hosts
from roundcrawl.fetch.loans import Borrower, latest_record
from roundcrawl.fetch.login.logins import Logins
from roundcrawl.fetch.network import open_gate
from roundcrawl.fetch.progress import Progress
from roundcrawl.fetch.rendering.cache import ResourceCache
from roundcrawl.fetch.rendering.loading import ResourceLoader
from roundcrawl.fetch.rendering.renderer import Renderer
from roundcrawl.fetch.results import BatchResults
from roundcrawl.fetch.sending.limiter import HostClosed, RequestLimiter
from roundcrawl.fetch.sending.sender import Refusal
from roundcrawl.fetch.visit.asking import Requester
from roundcrawl.fetch.visit.cookie_detour import CookieDetour
from roundcrawl.model.controls import Controls
from roundcrawl.model.records import Purpose, Url
from roundcrawl.net.exchange import Response
from roundcrawl.policy.addresses import AddressGuard
from roundcrawl.policy.admission import Admission
from roundcrawl.policy.credentials import Credentials
from roundcrawl.policy.scheduler import AddressSlots, Scheduler
from roundcrawl.render.browser import Browser
from roundcrawl.settings.record import require_all_to_crawl
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.database import database
from roundcrawl.store.leases import is_crawling
from roundcrawl.store.manifests import Commit
from roundcrawl.store.seeds import private_seeds
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.store import Store
from roundcrawl.store.suffixes import sharding_of
from roundcrawl.web.sitemaps.sniffing import SITEMAP_TYPE
from roundcrawl.web.suffixes import installed
from roundcrawl.web.urls import host_of, port_of

_MOST_REDIRECTS = 10


@dataclass(frozen=True)
class PreviewFetcher:
    """Where there is a store, its blocks, throttles and waits hold here too, and a running crawl lends its turns."""

    hosts: Hosts
    parsing: PageParser
    requester: Requester
    renderer: Renderer
    admission: Admission
    controls: Controls

    async def page(self, url: str) -> tuple[str, ParsedPage]:
        """The page that `url` leads to, and its URL. CrawlError says why there is none."""
        for _ in range(_MOST_REDIRECTS + 1):
            answer = await self._ask(url)
            target = location(url, answer)
            if target is None:
                if answer.status not in (200, 203):
                    raise CrawlError(f"the answer for {url} has status {answer.status}")
                page = await parse_one(self.parsing, url, answer.body, answer.mime_type or "", answer.headers)
                page = await self._render(Url.new(url, time.time()), answer, page)
                if not page.refresh_url:
                    return url, page
                target = page.refresh_url
            url = target
        raise CrawlError(f"it redirects more than {_MOST_REDIRECTS} times, the last time to {url}")

    async def _render(self, url: Url, shell: Response, served: ParsedPage) -> ParsedPage:
        """Return the page after its scripts have run, if the settings call for that."""
        if not self.renderer.is_called_for(url, served):
            return served
        host = await self.hosts.state_of(url.host)
        if host.refusal_of_use(url.url, served.statements):
            return served
        require_all_to_crawl(self.renderer.settings, apart_from=("delta_table",))  # a store alone starts no program
        try:
            result = await self.renderer.render(host, url, shell, served, time.time(), lists_dropped=True)
        except HostClosed:
            raise CrawlError(self._why_closed(url.host)) from None
        if not isinstance(result.page, ParsedPage):
            raise CrawlError(f"it could not be rendered: {result.detail}")
        return replace(
            result.page, details=result.page.details | ({"render_lacks": result.lacks} if result.lacks else {})
        )

    async def _ask(self, url: str) -> Response:
        name = host_of(url)
        if reason := self.admission.refusal(url, name, Purpose.PAGE, 0, 0):
            raise CrawlError(f"a crawl would not fetch {url} ({reason})")
        try:
            answer = await self.requester.ask(await self.hosts.state_of(name), Url.new(url, time.time()))
        except HostClosed:
            raise CrawlError(self._why_closed(name)) from None
        if isinstance(answer, Refusal):
            raise CrawlError(f"a crawl would not fetch {url} ({answer.reason}: {answer.detail})")
        if answer.failure:
            raise CrawlError(f"{url} could not be fetched ({answer.failure}: {answer.detail})")
        if answer.mime_type == SITEMAP_TYPE:
            raise CrawlError(f"{url} is a sitemap or a feed. Try one of the pages that it lists")
        return answer

    def _why_closed(self, host: str) -> str:
        if self.controls.blocked_until(host) > time.time():
            return f"{host} is blocked"
        if self.controls.paused_until() > time.time():
            return "the crawl is paused"
        return f"{host} has asked for a wait that is longer than round_seconds"


@asynccontextmanager
async def previewing(store: Store, parsing: PageParser, urls: Sequence[str]) -> AsyncIterator[PreviewFetcher]:
    """As with seeds, one of `urls` that is typed as localhost or a private address opens its own port."""
    settings = store.settings
    head = store.head_if_any()
    controls = controls_in_force(store) if head else Controls([])
    results = BatchResults(Progress())
    scheduler = Scheduler(settings.ip_requests_per_second, AddressSlots(1, [0], {}))
    limiter = RequestLimiter(settings, scheduler, controls, results, lambda: True)
    guard = AddressGuard(settings.allow_networks, [(host_of(url), port_of(url)) for url in urls])
    suffixes = sharding_of(store, head).suffixes if head else installed()
    admission = Admission(settings, urls, suffixes=suffixes)
    credentials = Credentials(settings, (_stored_seeds(store, head) if head else {}) | dict.fromkeys(urls))
    borrower = Borrower(store, limiter) if head and _may_be_crawled_now(store, head) else None

    def read_host(name: str) -> HostState:
        """Its robots.txt is read anew, since one tries a page to see it as it is."""
        return HostState(latest_record(store, name).replace(origins=(), addresses=()), settings, is_borrowed=True)

    states, seeded = Hosts((), read_host, read_host, suffixes.domain_of), set(map(host_of, urls))
    async with (
        open_gate(settings, limiter, results, guard, seeded, credentials, states, borrower) as gate,
        aclosing(Browser(settings)) as browser,
    ):
        logins = Logins(settings, gate, results, limiter)
        requester = Requester(gate, limiter, logins, CookieDetour(gate, admission), parsing)
        # The cache has results of its own: they are never saved, which must not make requests wait.
        cache = ResourceCache(store, lambda: Snapshot.of(()), BatchResults(Progress()), 0)
        loader = ResourceLoader(gate, logins, cache, lambda _: True)
        try:
            yield PreviewFetcher(
                states, parsing, requester, Renderer(settings, admission, parsing, loader, browser), admission, controls
            )
        finally:
            await loader.cancel_requests()


async def parse_one(
    parsing: PageParser, url: str, body: bytes, mime_type: str, headers: tuple[tuple[str, str], ...] = ()
) -> ParsedPage:
    """Make a page as a crawl would, with the list of what was left out. CrawlError says why there is none."""
    if parsing.extractors.kind_of(mime_type) is None:
        raise CrawlError(f"it is {mime_type}, which the setting `content` leaves out")
    if len(body) > parsing.size_limit(mime_type):
        raise CrawlError("it is larger than `max_megabytes` allows")
    page = await parsing.make_page(url, body, mime_type, headers, lists_dropped=True)
    if isinstance(page, ParseFailure):
        raise CrawlError(f"it cannot be parsed ({page.reason}: {page.detail})")
    return page


def _may_be_crawled_now(store: Store, head: Commit) -> bool:
    is_due_soon = head.due_at is not None and head.due_at < time.time() + store.settings.round_seconds
    return is_due_soon or is_crawling(store, head.shards)


def _stored_seeds(store: Store, head: Commit) -> dict[str, str | None]:
    with database(store) as db:
        return private_seeds(db, head)
