"""Runs a fetched page in the browser, and parses the result."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from roundcrawl.extract.html import HtmlExtractor
from roundcrawl.extract.parsing import PageParser, ParsedPage
from roundcrawl.extract.records import ParseFailure
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.rendering.loading import ResourceLoader, key_of
from roundcrawl.fetch.rendering.page_requests import PageRequests, as_given_to_browser
from roundcrawl.fetch.sending.sender import PendingRequest, Refusal
from roundcrawl.model.records import Purpose, Url
from roundcrawl.model.renders import CUT_MARK
from roundcrawl.net.exchange import Response
from roundcrawl.policy.admission import Admission, page_url
from roundcrawl.render.browser import Browser
from roundcrawl.render.jobs import BrowserRequest, Job, Navigation, RenderFailure
from roundcrawl.settings import Settings
from roundcrawl.web.urls import normalize_with_route, route_of, without_route

_LEAST_CHARACTERS = 200  # of a page that is believed although something that it asked for was out of reach
_QUERY_AND_LAST_SLASH = re.compile(r"/?(\?[^#]*)?(?=#|$)")


class RenderResult(NamedTuple):
    """What a page's scripts have made of it. A navigation is a page with a `refresh_url`."""

    page: ParsedPage | RenderFailure
    lacks: str | None
    html: bytes = b""
    refusal: Refusal | None = None  # of a use, by something that the page is empty without

    @property
    def detail(self) -> str | None:
        """Why it failed and what it had to do without, in words."""
        failure = self.page.detail if isinstance(self.page, RenderFailure) else None
        return "; ".join(filter(None, (failure, self.lacks))) or None


@dataclass(eq=False)
class Renderer:
    settings: Settings
    admission: Admission
    parsing: PageParser
    loader: ResourceLoader
    browser: Browser

    def is_called_for(self, url: Url, served: ParsedPage) -> bool:
        """Whether the settings have this page rendered. A redirect, a stand-in or a page with noindex never is."""
        mode = self.settings.render_mode(url.host)
        if mode == "never" or served.mime_type not in HtmlExtractor.mime_types:
            return False
        if served.refresh_url or served.stand_in or served.noindex:
            return False
        return mode == "always" or served.is_shell or bool(route_of(url.url))

    async def find_shell(self, host: HostState, url: Url) -> Response | None:
        """Return the shell that another route has had, or that is kept from a render that was cut short."""
        if not host.renders or url.purpose != Purpose.PAGE:
            return None
        pending = self._request_for_shell(url)
        kept, _ = await self.loader.cached(url, pending.url, key_of(pending))
        return kept if kept and kept.mime_type in HtmlExtractor.mime_types else None

    async def keep_shell(self, url: Url, shell: Response) -> float:
        """Offer a shell to the page's routes, and return when it was fetched."""
        pending = self._request_for_shell(url)
        known, kept = await self.loader.cache.find(key_of(pending), pending.url)
        if known and kept is shell:
            return known.fetched_at
        self.loader.cache.keep(key_of(pending), pending.url, shell, now := self.loader.gate.limiter.now(), None)
        return now

    def store_shell(self, url: Url, shell: Response, fetched_at: float) -> None:
        """Store the shell of a render that was cut short, or it would take the first turn of each batch again."""
        pending = self._request_for_shell(url)
        self.loader.cache.keep(key_of(pending), pending.url, shell, fetched_at, url.host)

    async def render(
        self,
        host: HostState,
        url: Url,
        shell: Response,
        served: ParsedPage,
        clock: float,
        *,
        lists_dropped: bool = False,
    ) -> RenderResult:
        """Run the page at the time `clock`. Raise HostClosed if it needs a request that this batch cannot send."""
        requests = PageRequests(self.settings, self.admission, self.loader, host, url, clock)
        job = Job(url.url, as_given_to_browser(shell), clock, requests.answer, tuple(host.site.click))
        result = await self.browser.render(job)
        lacks = requests.describe_lacks()
        if isinstance(result, RenderFailure):
            return RenderResult(result, lacks)
        target = (location := normalize_with_route(result.url)) and page_url(location, self.settings)
        if isinstance(result, Navigation) or (target and await self._is_other_page(requests, target)):
            if target in (None, url.url) or requests.site_is_down or (requests.met_outage and url.content_hash):
                return RenderResult(RenderFailure(f"a script left the page for {result.url[:200]}"), lacks)
            return RenderResult(replace(served, refresh_url=target), lacks)
        html = result.html + (CUT_MARK if result.is_cut or requests.is_over_limit else b"")
        page = await self.parsing.make_page(
            url.url, html, served.mime_type, shell.headers, is_rendered=True, lists_dropped=lists_dropped
        )
        if isinstance(page, ParseFailure):
            return RenderResult(RenderFailure(page.detail), lacks)
        if requests.refusal and len(page.text) < _LEAST_CHARACTERS:
            return RenderResult(RenderFailure("what it needs refuses a use"), lacks, refusal=requests.refusal)
        if requests.has_lost_data or _is_emptied_by_outage(url, page, requests):
            return RenderResult(RenderFailure("something that it needs was out of reach"), lacks)
        is_blank = page.is_blank or (served.is_blank and page.content_hash == served.content_hash)
        return RenderResult(replace(page, is_blank=is_blank), lacks, html)

    @staticmethod
    async def _is_other_page(requests: PageRequests, address: str) -> bool:
        """Whether a script has put another page into the address bar: a route, or a path that the server has too."""
        url = requests.page.url
        if _QUERY_AND_LAST_SLASH.sub("", url) == _QUERY_AND_LAST_SLASH.sub("", address):  # apps keep their state there
            return False
        if without_route(url) == without_route(address):
            return True
        # The visit to that page finds this answer in the cache.
        answer = await replace(requests).answer(BrowserRequest(address, "GET", {}, b"", "frame"))
        return not answer or (answer.status not in (404, 410) and answer.url != without_route(url))

    def _request_for_shell(self, url: Url) -> PendingRequest:
        return PendingRequest(without_route(url.url), Purpose.RESOURCE, self.parsing.size_limit)


def _is_emptied_by_outage(url: Url, page: ParsedPage, requests: PageRequests) -> bool:
    if not requests.met_outage or page.content_hash == url.content_hash:
        return False
    is_doubted = requests.site_is_down or url.content_hash is not None or page.is_blank or not page.is_publishable
    return is_doubted and len(page.text) < _LEAST_CHARACTERS
