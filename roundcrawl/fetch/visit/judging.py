"""The fourth step of a visit: the outcome of an answer. It reads the host's state, and changes nothing."""

from collections import ChainMap
from collections.abc import Mapping

from roundcrawl.extract.parsing import ParsedPage, new_directives
from roundcrawl.extract.records import ParseFailure
from roundcrawl.extract.scraping.rules import values_hash
from roundcrawl.fetch import outlinks
from roundcrawl.fetch.gate import REDIRECTS, location
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.sending.sender import Refusal, is_transient
from roundcrawl.fetch.visit.choosing import reason_to_exclude
from roundcrawl.fetch.visit.extracting import Extracted, is_unreadable
from roundcrawl.fetch.visit.feeds import with_feeds
from roundcrawl.fetch.visit.outcome import VisitOutcome
from roundcrawl.fetch.visit.stand_ins import stand_in
from roundcrawl.model.reasons import BY_RULE, BY_SETTING, Reason
from roundcrawl.model.records import Purpose, State, Url
from roundcrawl.net.exchange import UNWANTED, Response
from roundcrawl.policy import outcomes
from roundcrawl.policy.admission import Admission
from roundcrawl.policy.stand_ins.marks import is_challenge
from roundcrawl.web.directives import read_directives
from roundcrawl.web.sitemaps.entries import Sitemap
from roundcrawl.web.urls import normalize_with_route, route_of

_REASON_OF_STATUS = {404: Reason.NOT_FOUND, 410: Reason.GONE}


def refused(url: Url, refusal: Refusal, now: float) -> VisitOutcome:
    """Return the outcome of a visit that sent no request."""
    if refusal.reason in BY_RULE or refusal.reason in BY_SETTING:
        return VisitOutcome(url, outcomes.excluded(url, refusal.reason, now, refusal.detail))
    return VisitOutcome(url, outcomes.deferred(url, refusal.reason, refusal.detail, refusal.retry_at), is_retried=True)


class ResponseClassifier:
    """Decides whether an answer is a page, a redirect, a failure or a stand-in, and when its URL is next due."""

    def __init__(self, admission: Admission, revisits: outcomes.Revisits, agent: str) -> None:
        self._agent = agent
        self._admission = admission
        self._revisits = revisits

    def judge(
        self, host: HostState, url: Url, answer: Response, extracted: Extracted | None, now: float
    ) -> VisitOutcome:
        outcome = self._outcome(host, url, answer, extracted, now)
        if outcome.after.purpose == Purpose.SITEMAP:
            return outcome.replace(after=self._revisits.retry_sitemap(url, outcome.after, now))
        return outcome

    def _outcome(
        self, host: HostState, url: Url, answer: Response, extracted: Extracted | None, now: float
    ) -> VisitOutcome:
        if answer.failure in UNWANTED:
            tried = url.replace(last_fetched_at=now, status=answer.status)
            return VisitOutcome(url, outcomes.excluded(tried, Reason(answer.failure), now, answer.detail))
        if answer.status in REDIRECTS and not answer.failure:
            target = location(url.url, answer)
            if target and url.purpose == Purpose.PAGE and not route_of(target):
                target = normalize_with_route(answer.header("location") or "", url.url)  # as from /about to /#/about
            target = target and self._admission.page_url(target)
            return _redirected(host, url, answer, target, now, permanent=answer.status in (301, 308))
        is_revalidated = answer.status == 304 and url.purpose == Purpose.PAGE and _is_success(url, answer)
        if is_revalidated and new_directives(answer.headers, url.answer_hash):  # there was no time to read it again
            return VisitOutcome(url, url.replace(etag=None, last_modified=None, next_due_at=now), is_retried=True)
        if not _is_success(url, answer):
            outcome = _failed(url, answer, now)
        elif extracted is None:
            outcome = self._checked(host, url, answer, now, changed=False)
        elif url.purpose == Purpose.SITEMAP:
            outcome = self._sitemap(host, url, answer, extracted, now)
        else:
            outcome = self._page(host, url, answer, extracted, now)
        return outcome.replace(counts_as_page=url.purpose == Purpose.PAGE)

    def _sitemap(self, host: HostState, url: Url, answer: Response, extracted: Extracted, now: float) -> VisitOutcome:
        if extracted.is_page:
            depth = max(url.depth, min(url.hops, 1))
            url = url.without_page().replace(
                purpose=Purpose.PAGE, depth=depth, hops=0, named_by=None, last_fetched_at=None
            )
            refusal = reason_to_exclude(self._admission, host, url, now)
            return refused(url, refusal, now) if refusal else self._page(host, url, answer, extracted, now)
        sitemap = extracted.content
        assert isinstance(sitemap, Sitemap | ParseFailure)
        if isinstance(sitemap, ParseFailure) or is_unreadable(sitemap):
            detail = sitemap.detail if isinstance(sitemap, ParseFailure) else sitemap.problem
            after = outcomes.failed(url, Reason.BAD_SITEMAP, answer.status, detail, now, passing=False)
            return VisitOutcome(url, after, page=extracted.catch_all)
        outcome = self._checked(host, url, answer, now, changed=True, answer_hash=extracted.answer_hash)
        after = outcome.after.replace(reason=sitemap.problem and Reason.BAD_SITEMAP, detail=sitemap.problem)
        return outcome.replace(after=after, links=outlinks.sitemap_links(url, sitemap, now, self._admission.page_url))

    def _page(self, host: HostState, url: Url, answer: Response, extracted: Extracted, now: float) -> VisitOutcome:
        page = extracted.content
        if refusal := self._refusal_of_use(host, url, answer, page, now):
            return refusal
        if isinstance(page, ParseFailure):
            after = outcomes.failed(url, Reason(page.reason), answer.status, page.detail, now, passing=False)
            return VisitOutcome(url, after, response=answer, is_error=True)
        assert isinstance(page, ParsedPage)
        if page.refresh_url:
            return _redirected(host, url, answer, page.refresh_url, now, permanent=True)
        if marked := stand_in(host, url, answer, page, now):
            return marked
        changed = page.content_hash != url.content_hash
        values = values_hash(page.fields, page.records)
        is_news = changed or url.values_hash not in (None, values)  # a page whose prices move is revisited sooner
        outcome = self._checked(host, url, answer, now, changed=is_news, answer_hash=extracted.answer_hash)
        outcome = outcome.replace(page=page, links=outlinks.page_links(url, page, now, host.site))
        outcome = with_feeds(outcome, self._admission, now)
        if page.noindex:
            # If its text has changed too, the batch's review needs it, to tell the owner's word from a stand-in.
            is_needed = changed and bool(url.content_hash)
            return outcome.replace(
                after=outcome.after.without_page().replace(reason=Reason.NOINDEX), stores_page=is_needed
            )
        detail = "it has more links than are read" if page.links_cut else None
        after = outcome.after.replace(content_hash=page.content_hash, values_hash=values, detail=detail)
        return outcome.replace(after=after, stores_page=True, response=answer)

    def _refusal_of_use(
        self, host: HostState, url: Url, answer: Response, content: object, now: float
    ) -> VisitOutcome | None:
        """Of a page that refuses a use, only the links are kept, as they may lead to pages that allow it."""
        page = content if isinstance(content, ParsedPage) else None
        if page and (page.stand_in or page.refresh_url):
            return None
        own = (page or read_directives((), answer.headers, self._agent)).statements
        if not (refusal := host.refusal_of_use(url.url, own)):
            return None
        outcome = self._checked(host, url, answer, now, changed=False)
        links = outlinks.page_links(url, page, now, host.site) if page else ()
        after = outcomes.refused(outcome.after, refusal, now)
        return with_feeds(outcome.replace(after=after, page=page, links=links), self._admission, now)

    def _checked(
        self, host: HostState, url: Url, answer: Response, now: float, *, changed: bool, answer_hash: str | None = None
    ) -> VisitOutcome:
        after, record = outcomes.checked(url, host.record, answer.status or 0, now, changed=changed)
        kept = url if answer.status == 304 else url.without_page()
        after = after.replace(
            etag=answer.header("etag") or kept.etag,
            last_modified=answer.header("last-modified") or kept.last_modified,
            answer_hash=answer_hash or url.answer_hash,
        )
        return VisitOutcome(
            url, self._revisits.schedule(after, record, now), record, is_checked=url.purpose == Purpose.PAGE
        )


def _is_success(url: Url, answer: Response) -> bool:
    if answer.failure:
        return False
    return answer.status in (200, 203) or (answer.status == 304 and bool(url.etag or url.last_modified))


def failure_reason(answer: Response) -> Reason:
    """Return why an answer that is neither a success nor a redirect gives no page."""
    if answer.failure:
        return Reason(answer.failure)
    if is_challenge(answer.headers):
        return Reason.BOT_CHECK
    return Reason.SERVER_ERROR if is_transient(answer) else _REASON_OF_STATUS.get(answer.status or 0, Reason.HTTP_ERROR)


def _failed(url: Url, answer: Response, now: float) -> VisitOutcome:
    reason, passing = failure_reason(answer), is_transient(answer)
    after = outcomes.failed(
        url, reason, answer.status, answer.detail or f"status {answer.status}", now, passing=passing
    )
    return VisitOutcome(url, after, is_retried=after.state == State.QUEUED)


def _redirected(
    host: HostState, url: Url, answer: Response, target: str | None, now: float, *, permanent: bool
) -> VisitOutcome:
    status, sets_cookie = answer.status or 0, answer.header("set-cookie") is not None
    if target is None:
        detail = f"status {status} with no usable Location"
        return VisitOutcome(url, outcomes.failed(url, Reason.BAD_RESPONSE, status, detail, now, passing=False))
    if target == url.url:
        after = outcomes.failed(url, Reason.REDIRECT_LOOP, status, None, now, passing=sets_cookie)
        return VisitOutcome(url, after, is_retried=after.state == State.QUEUED)
    after = outcomes.redirected(url, status, target, now, permanent=permanent)
    source = url if url.depth or outcomes.widens_scope(url, permanent=permanent) else url.replace(depth=1)
    outcome = VisitOutcome(url, after, links=outlinks.redirect_link(source, target, now), sets_cookie=sets_cookie)
    if not (loop := _loop_from(ChainMap({url.url: after}, host.redirects), url.url)):
        return outcome
    gave_cookie = url.url not in host.redirects and (sets_cookie or not host.cookie_setters.isdisjoint(loop))
    again = host.redirects[target].replace(state=State.QUEUED, next_due_at=now) if gave_cookie else None
    return outcome.replace(after=after.replace(reason=Reason.REDIRECT_LOOP), queued_again=again)


def _loop_from(redirects: Mapping[str, Url], start: str) -> list[str]:
    """The redirects of this batch that lead from `start` back to it, if any do."""
    path = [start]
    while (step := redirects.get(path[-1])) and step.detail and step.detail not in path:
        path.append(step.detail)
    return path if step and step.detail == start else []
