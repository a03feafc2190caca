"""The rules for one page's requests: which are sent and with what headers, and what it may read of the answers."""

import re
from dataclasses import dataclass, replace

from roundcrawl.fetch.gate import location
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.rendering.cache import has_body
from roundcrawl.fetch.rendering.loading import Loaded, ResourceLoader, key_of
from roundcrawl.fetch.sending.sender import PendingRequest, Refusal, is_transient
from roundcrawl.model.reasons import BY_RULE, Reason
from roundcrawl.model.records import Purpose, Url
from roundcrawl.net.exchange import Response
from roundcrawl.policy.admission import MAX_HOPS, Admission
from roundcrawl.render.jobs import BrowserRequest, BrowserResponse
from roundcrawl.settings import Settings
from roundcrawl.web.urls import host_of, normalize, origin_of, without_route

MOST_RESOURCES = 200  # for one page
_MOST_BYTES = 10 * 2**20
_NAMED_LACKS = 5
_NOT_SHARED = "not shared with this origin"
_POST_REFUSED = "a POST, which allow_posts does not name"
_INTENDED = (Reason.ROBOTS, Reason.USE, Reason.ADDRESS_REFUSED, *BY_RULE)
# The Fetch standard's forbidden request headers, and those that the crawler's identity and its cache depend on.
_FORBIDDEN = re.compile(
    r"accept-(charset|encoding)|access-control-.*|connection|content-length|cookie2?|date|dnt|expect|host|keep-alive"
    r"|origin|referer|set-cookie|te|trailer|transfer-encoding|upgrade|via|proxy-.*|sec-.*|x-http-method(-override)?"
    r"|x-method-override|user-agent|signature-agent|if-.*"
)
_READABLE = ("link", "last-modified", "content-range", "x-")  # starts of the headers in which an API describes its data
_TIMESTAMP = re.compile(r"(?<!\d)(\d{10})(\d{3})?")  # in seconds or milliseconds
_LONGEST_RENDER_SECONDS = 600  # by the page's own clock


def as_given_to_browser(answer: Response, also: tuple[str, ...] = ()) -> BrowserResponse:
    """Return the body with its type. Headers beyond `also` could send the browser elsewhere, or name an encoding."""
    headers = {name.lower(): value for name, value in answer.headers if value.isprintable()}
    given = {name: value for name, value in headers.items() if name.startswith(also)}
    given["content-type"] = headers.get("content-type") or answer.mime_type or "text/plain"
    return BrowserResponse(answer.status or 200, given, answer.body)


@dataclass(eq=False)
class PageRequests:
    """Answers the requests of one render, and notes what the page has to do without."""

    settings: Settings
    admission: Admission
    loader: ResourceLoader
    host: HostState
    page: Url
    clock: float

    def __post_init__(self) -> None:
        self._keys: set[int] = set()
        self._lacks: dict[str, str] = {}  # with the reason for each
        self.met_outage = False  # something is missing that neither its site nor the settings meant to withhold
        self.site_is_down = False  # that is a passing failure of the page's own site
        self.has_lost_data = False  # and it is of something that the site has given before
        self.is_over_limit = False  # it has asked for more than MOST_RESOURCES
        self.refusal: Refusal | None = None  # of a use, by data or a frame

    async def answer(self, request: BrowserRequest) -> BrowserResponse | None:
        """Return the answer to a request, at the end of any redirects, or None if the page gets none."""
        headers = {name: value for name, value in request.headers.items() if not _FORBIDDEN.fullmatch(name)}
        if request.kind != "frame":
            headers.setdefault("accept", "*/*")
        url, method, body = normalize(request.url), request.method, request.body
        for hop in range(MAX_HOPS + 1):
            if url is None or not url.startswith(("http://", "https://")):
                return None
            pending = self._pending(url := without_route(url), method, headers, body, request.kind)
            key = key_of(replace(pending, url=_TIMESTAMP.sub(self._without_time, url)))
            if why := self._refusal(pending, key, request.kind):
                self._lacks.setdefault(url, why)
                return None
            loaded = await self.loader.load(self.host, self.page, pending, key)
            answer = loaded.answer
            if isinstance(answer, Refusal) or not (target := location(url, answer)):
                response = self._response(url, loaded, request.kind)
                return replace(response, url=url) if response and hop else response
            if answer.status not in (307, 308):
                method = "GET"
                headers = {name: value for name, value in headers.items() if not name.startswith("content-")}
            if origin_of(target) != origin_of(url):
                headers = {name: value for name, value in headers.items() if name != "authorization"}
            url = target
        self._lacks[str(url)] = Reason.TOO_MANY_HOPS
        return None

    def describe_lacks(self) -> str | None:
        """Return what the page had to do without, in words. Refused POSTs come first, as a setting can allow them."""
        lacks = sorted(self._lacks.items(), key=lambda lack: (lack[1] != _POST_REFUSED, lack))
        named = [f"{url[:200]} ({why})" for url, why in lacks[:_NAMED_LACKS]]
        return f"it did without {', '.join(named)}" if named else None

    def _pending(self, url: str, method: str, headers: dict[str, str], body: bytes, kind: str) -> PendingRequest:
        """Only the page's own site gets its login and secret headers, which the page cannot replace."""
        is_own = self._is_of_own_site(url)
        secret = set(map(str.lower, self.settings.for_host(host_of(url)).headers_from_env)) if is_own else set()
        return PendingRequest(
            url,
            Purpose.RESOURCE,
            lambda _: _MOST_BYTES,
            method,
            {name: value for name, value in headers.items() if name not in secret},
            is_anonymous=not is_own,
            body=None if method == "GET" else body,
            is_content=kind != "script",
        )

    def _without_time(self, number: re.Match[str]) -> str:
        """URLs that differ only in the time at which a page made them are one resource."""
        return "" if 0 <= int(number[1]) - int(self.clock) < _LONGEST_RENDER_SECONDS else number[0]

    def _refusal(self, pending: PendingRequest, key: int, kind: str) -> str | None:
        url, site = pending.url, self.host.site
        if pending.method == "POST" and not site.matches(site.allow_posts, url):
            return _POST_REFUSED
        if pending.method not in ("GET", "POST"):
            return f"a {pending.method[:20]}, which is never sent"
        if kind == "frame" and origin_of(url) != origin_of(self.page.url):
            return _NOT_SHARED
        if reason := self.admission.refusal(url, host_of(url), Purpose.RESOURCE, 0, 0):
            return reason
        if key not in self._keys and len(self._keys) >= MOST_RESOURCES:
            self.is_over_limit = True
            return f"more than {MOST_RESOURCES} resources"
        self._keys.add(key)
        return None

    def _response(self, url: str, loaded: Loaded, kind: str) -> BrowserResponse | None:
        answer, is_same_origin = loaded.answer, origin_of(url) == origin_of(self.page.url)
        if isinstance(answer, Refusal) or not has_body(answer):
            is_down = self._note_failure(url, loaded)
            if is_down and loaded.earlier:  # a copy of another site's script is better than none
                answer = loaded.earlier
            elif isinstance(answer, Refusal) or answer.failure or (answer.status or 0) < 400 or not is_same_origin:
                return None
        if kind != "script" and not is_same_origin and not self._may_read(url, answer):
            self._lacks[url] = _NOT_SHARED
            return None
        return as_given_to_browser(answer, _READABLE if kind == "data" and is_same_origin else ())

    def _note_failure(self, url: str, loaded: Loaded) -> bool:
        """Note why a resource has no body, and return whether the failure may pass."""
        answer = loaded.answer
        if isinstance(answer, Refusal):
            self._lacks[url] = answer.reason
            self.refusal = answer if answer.reason is Reason.USE else self.refusal
            is_unintended = answer.reason not in _INTENDED
            is_down = is_unintended and answer.reason is not Reason.BLOCKED
        else:
            self._lacks[url] = answer.failure or f"status {answer.status}"
            is_unintended, is_down = answer.status not in (404, 410), is_transient(answer)
        self.met_outage |= is_unintended
        if is_down and self._is_of_own_site(url):
            self.site_is_down = True
            self.has_lost_data |= loaded.earlier is not None
        return is_down

    def _is_of_own_site(self, url: str) -> bool:
        return self.admission.domain_of(host_of(url)) == self.admission.domain_of(self.host.name)

    def _may_read(self, url: str, answer: Response) -> bool:
        """CORS, which the browser waives. Without it a page could read what was fetched with another host's secrets."""
        allowed = answer.header("access-control-allow-origin")
        # We send no Origin, so a server that echoes it only shows that in Vary.
        varies = any(name.lower() == "vary" and "origin" in value.lower() for name, value in answer.headers)
        is_open = allowed == "*" or (not allowed and varies)
        return allowed == origin_of(self.page.url) or (is_open and not self.settings.sends_secrets_to(host_of(url)))
