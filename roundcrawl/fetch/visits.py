"""A visit to one URL: whether to ask for it, asking through the gate, and what to make of the answer."""

from dataclasses import replace

from roundcrawl.extract import rows
from roundcrawl.extract.records import Page, ParseFailure, Source
from roundcrawl.extract.rows import Parsing
from roundcrawl.fetch.following import Following
from roundcrawl.fetch.gate import REDIRECTS, Gate, location
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.limiter import RequestLimiter
from roundcrawl.fetch.progress import Progress
from roundcrawl.fetch.results import BatchResults
from roundcrawl.fetch.sender import PendingRequest, Refusal, is_transient
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import Hint, Purpose, State, Url
from roundcrawl.net.exchange import UNWANTED, Response
from roundcrawl.policy import outcomes, pace
from roundcrawl.policy.admission import matches
from roundcrawl.web.mime import type_by_extension
from roundcrawl.web.sitemaps import MAX_SITEMAP_BYTES
from roundcrawl.web.urls import host_of, origin_of

_MOST_BYTES: dict[str, int] = {Purpose.SITEMAP: MAX_SITEMAP_BYTES, Purpose.RESOURCE: 10 * 2**20}
_MOST_COOKIE_PROBES = 2  # for a host in a batch
_REASON_OF_STATUS = {404: Reason.NOT_FOUND, 410: Reason.GONE}


class Visits:
    def __init__(
        self,
        gate: Gate,
        limiter: RequestLimiter,
        results: BatchResults,
        following: Following,
        parsing: Parsing,
        revisits: outcomes.Revisits,
        progress: Progress,
    ) -> None:
        self._gate = gate
        self._limiter = limiter
        self._results = results
        self._following = following
        self._parsing = parsing
        self._revisits = revisits
        self._progress = progress

    async def visit(self, host: HostState, url: Url) -> bool:
        """Return whether it counts against the limit on pages."""
        if refusal := self._own_refusal(host, url):
            self._results.add_url(outcomes.excluded(url, refusal.reason, self._limiter.now(), refusal.detail))
            return False
        host.depth = url.depth
        answer = await self._ask(host, url)
        now = self._limiter.now()
        if isinstance(answer, Refusal):
            self._refused(host, url, answer, now)
            return False
        if answer.failure in UNWANTED:
            tried = url.but(last_fetched_at=now, status=answer.status)
            self._finish(host, url, outcomes.excluded(tried, Reason(answer.failure), now, answer.detail))
            return False
        if answer.status in REDIRECTS and not answer.failure:
            if await self._detour_gave_cookie(host, url, answer):
                return await self.visit(host, url)
            self._redirected(host, url, answer, location(url.url, answer), now, permanent=answer.status in (301, 308))
            return False
        if not _is_page(url, answer):
            self._failed(host, url, answer, now)
        elif answer.status == 304 or (digest := rows.answer_hash(answer.headers, answer.body)) == url.answer_hash:
            self._finish(host, url, self._checked(host, url, answer, now, changed=False))
        elif url.purpose == Purpose.SITEMAP:
            await self._read_sitemap(host, url, answer, digest, now)
        elif url.purpose == Purpose.RESOURCE:
            self._keep_response(url, answer, now)
            self._finish(host, url, self._checked(host, url, answer, now, changed=True).but(answer_hash=digest))
        else:
            await self._read_page(host, url, answer, digest, now)
        return url.purpose == Purpose.PAGE

    def _own_refusal(self, host: HostState, url: Url) -> Refusal | None:
        if reason := self._revisits.admission.refusal(url.url, url.host, url.purpose, url.depth, url.hops):
            return Refusal(reason, None)
        if url.last_fetched_at is not None or url.purpose != Purpose.PAGE:
            return None
        if host.site.max_pages is not None and host.record.pages >= host.site.max_pages:
            return Refusal(Reason.MAX_PAGES, None)
        is_vouched_for = url.depth == 0 or url.hint or url.in_sitemap or matches(host.site.not_traps, url.url)
        verdict = None if is_vouched_for else host.traps.verdict(url.url, self._limiter.now())
        return Refusal(Reason.TRAP, verdict) if verdict else None

    async def _ask(self, host: HostState, url: Url) -> Response | Refusal:
        is_page = url.purpose == Purpose.PAGE
        validators = {"If-None-Match": url.etag, "If-Modified-Since": url.last_modified}
        pending = PendingRequest(
            url.url,
            url.purpose,
            self._parsing.size_limit if is_page else lambda _: _MOST_BYTES[url.purpose],
            headers={name: value for name, value in validators.items() if value},
            is_retry=url.attempts > 0,
        )
        asked_at = (url.next_due_at or 0) if url.hint == Hint.OPERATOR and not url.attempts else 0
        if is_page and url.content_hash is None and self._looks_wasteful(url.url) and self._has_time_for_two(host):
            head = await self._gate.fetch(host, replace(pending, method="HEAD"), asked_at)
            # Servers refuse HEAD in every way there is, so only a clear verdict or a plea to slow down is believed.
            if isinstance(head, Refusal) or head.failure in UNWANTED or head.status in (*REDIRECTS, 429, 503):
                return head
            pending = replace(pending, follows_up=True)
        return await self._gate.fetch(host, pending, asked_at)

    async def _detour_gave_cookie(self, host: HostState, url: Url, answer: Response) -> bool:
        """Cookies last one batch. A page that sends us round for one needs the detour now, not when its turn comes."""
        target = location(url.url, answer)
        is_followed = host.follows_links and url.content_hash is None
        if is_followed or answer.status in (301, 308) or host.cookie_probes >= _MOST_COOKIE_PROBES:
            return False
        if target is None or target == url.url or host_of(target) != host.name or not self._has_time_for_two(host):
            return False
        if self._revisits.admission.refusal(target, host.name, url.purpose, url.depth, url.hops + 1):
            return False
        host.cookie_probes += 1
        back = await self._gate.fetch(host, PendingRequest(target, url.purpose, lambda _: 0, "HEAD", follows_up=True))
        if isinstance(back, Refusal) or location(target, back) != url.url:
            return False
        return any(each.header("set-cookie") for each in (answer, back))

    def _has_time_for_two(self, host: HostState) -> bool:
        """A visit that does not fit in a batch would start over in each."""
        return 3 * pace.delay(host.record, host.limits) < self._limiter.deadline - self._limiter.now()

    def _looks_wasteful(self, url: str) -> bool:
        mime_type = type_by_extension(url)
        return mime_type is not None and self._parsing.extractors.kind_of(mime_type) in (None, "media")

    def _refused(self, host: HostState, url: Url, refusal: Refusal, now: float) -> None:
        if refusal.reason is Reason.ROBOTS:
            self._finish(host, url, outcomes.excluded(url, Reason.ROBOTS, now, refusal.detail))
            return
        later = outcomes.deferred(url, refusal.reason, refusal.detail, refusal.retry_at)
        self._results.add_url(later)
        host.queue.postpone(later, refusal.retry_at)

    def _failed(self, host: HostState, url: Url, answer: Response, now: float) -> None:
        passing = is_transient(answer)
        by_status = Reason.SERVER_ERROR if passing else _REASON_OF_STATUS.get(answer.status or 0, Reason.HTTP_ERROR)
        reason = Reason(answer.failure) if answer.failure else by_status
        self._progress.errors += url.purpose == Purpose.PAGE
        detail = answer.detail or f"status {answer.status}"
        self._finish(host, url, outcomes.failed(url, reason, answer.status, detail, now, passing=passing))

    def _redirected(
        self, host: HostState, url: Url, answer: Response, target: str | None, now: float, *, permanent: bool
    ) -> None:
        status, sets_cookie = answer.status or 0, answer.header("set-cookie") is not None
        if target is None:
            detail = f"status {status} with no usable Location"
            self._finish(host, url, outcomes.failed(url, Reason.BAD_RESPONSE, status, detail, now, passing=False))
            return
        if target == url.url:
            self._finish(host, url, outcomes.failed(url, Reason.REDIRECT_LOOP, status, None, now, passing=sets_cookie))
            return
        is_first_pass = url.url not in host.redirects
        after = host.redirects[url.url] = outcomes.redirected(url, status, target, now, permanent=permanent)
        if sets_cookie:
            host.cookie_setters.add(url.url)
        loop = _loop_from(host, url.url)
        self._finish(host, url, after.but(reason=Reason.REDIRECT_LOOP) if loop else after)
        self._following.record(host, rows.redirect_link(url, target, now))
        if is_first_pass and not host.cookie_setters.isdisjoint(loop):  # sent round to get a cookie, which we now have
            again = host.redirects[target].but(state=State.QUEUED, next_due_at=now)
            self._results.add_url(again)
            host.queue.push(again)

    async def _read_sitemap(self, host: HostState, url: Url, answer: Response, digest: str, now: float) -> None:
        with self._results.parsing(len(answer.body)):
            sitemap = await self._parsing.pool.parse_sitemap(url.url, answer.body)
        if isinstance(sitemap, ParseFailure) or (sitemap.problem and not sitemap.pages and not sitemap.sitemaps):
            if answer.mime_type == "text/html" and url.url != f"{origin_of(url.url)}/sitemap.xml":
                await self._read_as_page(host, url, answer, digest, now)
                return
            detail = sitemap.detail if isinstance(sitemap, ParseFailure) else sitemap.problem
            self._finish(host, url, outcomes.failed(url, Reason.BAD_SITEMAP, answer.status, detail, now, passing=False))
            return
        after = self._checked(host, url, answer, now, changed=True).but(answer_hash=digest)
        self._finish(host, url, after.but(reason=sitemap.problem and Reason.BAD_SITEMAP, detail=sitemap.problem))
        self._following.record(host, rows.sitemap_links(url, sitemap, now))

    async def _read_as_page(self, host: HostState, url: Url, answer: Response, digest: str, now: float) -> None:
        """Sites redirect a missing sitemap to a page. As a URL is known once, it would never be fetched as one."""
        depth = max(url.depth, min(url.hops, 1))
        page = url.without_page().but(purpose=Purpose.PAGE, depth=depth, hops=0, named_by=None, last_fetched_at=None)
        if refusal := self._own_refusal(host, page):
            self._results.add_url(outcomes.excluded(page, refusal.reason, now, refusal.detail))
        else:
            await self._read_page(host, page, answer, digest, now)

    async def _read_page(self, host: HostState, url: Url, answer: Response, digest: str, now: float) -> None:
        source = Source(url.url, answer.body, answer.mime_type or "", answer.headers, self._parsing.options(host.name))
        with self._results.parsing(len(answer.body)):
            page = await self._parsing.pool.parse_page(source)
        if isinstance(page, ParseFailure):
            self._progress.errors += 1
            self._keep_response(url, answer, now)
            after = outcomes.failed(url, Reason(page.reason), answer.status, page.detail, now, passing=False)
            self._finish(host, url, after)
            return
        if page.refresh_url:
            self._redirected(host, url, answer, page.refresh_url, now, permanent=True)
            return
        after = self._checked(host, url, answer, now, changed=page.content_hash != url.content_hash)
        if page.noindex:
            after = after.without_page().but(reason=Reason.NOINDEX)
        else:
            detail = "it has more links than are read" if page.links_cut else None
            after = after.but(content_hash=page.content_hash, answer_hash=digest, detail=detail)
            signals = host.robots[origin_of(url.url)].signals(url.url)
            self._results.rows.pages.append(self._parsing.page_row(url, source, page, now, signals))
            self._keep_response(url, answer, now)
        self._finish(host, url, after, page)
        self._following.record(host, rows.page_links(url, page, now))

    def _checked(self, host: HostState, url: Url, answer: Response, now: float, *, changed: bool) -> Url:
        after, host.record = outcomes.checked(url, host.record, answer.status or 0, now, changed=changed)
        kept = url if answer.status == 304 else url.without_page()
        after = after.but(
            etag=answer.header("etag") or kept.etag, last_modified=answer.header("last-modified") or kept.last_modified
        )
        self._progress.pages += url.purpose == Purpose.PAGE
        return self._revisits.schedule(after, host.record, now)

    def _keep_response(self, url: Url, answer: Response, now: float) -> None:
        self._results.count_unsaved(len(answer.body))
        self._results.rows.responses.append(
            {
                "url_id": url.url_id,
                "url": url.url,
                "host": url.host,
                "fetched_at": now,
                "status": answer.status,
                "mime_type": answer.mime_type,
                "headers": answer.headers,
                "body": answer.body,
            }
        )

    def _finish(self, host: HostState, before: Url, after: Url, page: Page | None = None) -> None:
        now = self._limiter.now()
        self._results.add_url(after)
        self._results.touched.add(host)
        if after.state == State.QUEUED:
            host.queue.postpone(after, now)
        if before.content_hash and not after.content_hash and after.state in (State.FAILED, State.EXCLUDED):
            self._following.record(host, rows.no_links(before, now))
        if before.purpose != Purpose.PAGE or after.last_fetched_at == before.last_fetched_at:
            return
        if before.last_fetched_at is None:
            host.record = host.record.but(pages=host.record.pages + 1)
        is_first_outcome = before.last_fetched_at is None or (before.state == State.QUEUED and not before.content_hash)
        if is_first_outcome and after.state != State.QUEUED:
            host.traps.record(
                before.url,
                now,
                signature=page.signature if page else None,
                content_hash=page.content_hash if page else None,
                found_on=None if before.in_sitemap else before.discovered_from,
            )


def _is_page(url: Url, answer: Response) -> bool:
    if answer.failure:
        return False
    return answer.status in (200, 203) or (answer.status == 304 and bool(url.etag or url.last_modified))


def _loop_from(host: HostState, start: str) -> list[str]:
    """The redirects of this batch that lead from `start` back to it, if any do."""
    path = [start]
    while (step := host.redirects.get(path[-1])) and step.detail and step.detail not in path:
        path.append(step.detail)
    return path if step and step.detail == start else []
