"""The first step of a visit: whether the crawl still wants the URL, now that its turn has come."""

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.sending.sender import Refusal
from roundcrawl.fetch.visit.learning import linker_of
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import DAY, Purpose, Url
from roundcrawl.policy.admission import Admission

_IDLE_REVISIT_SECONDS = 14 * DAY


def reason_to_skip(admission: Admission, host: HostState, url: Url, now: float) -> Refusal | None:
    """Refuse a URL that is out of scope, over a limit, in a trap, or of a pattern that gives no documents."""
    refusal = reason_to_exclude(admission, host, url, now)
    if refusal or url.purpose != Purpose.PAGE or _is_vouched_for(host, url):
        return refusal
    return _barren_first_visit(host, url, now) if url.last_fetched_at is None else _idle_revisit(host, url, now)


def reason_to_exclude(admission: Admission, host: HostState, url: Url, now: float) -> Refusal | None:
    """Return why the settings or a trap rule the URL out, if they do. This changes no state."""
    if reason := admission.refusal(url.url, url.host, url.purpose, url.depth, url.hops, url.named_by, url.listed_by):
        return Refusal(reason, None)
    if url.last_fetched_at is not None or url.purpose != Purpose.PAGE:
        return None
    if host.site.max_pages is not None and host.record.pages + host.first_renders >= host.site.max_pages:
        return Refusal(Reason.MAX_PAGES, None)
    verdict = None if _is_vouched_for(host, url) else host.traps.verdict(url.url, now)
    return Refusal(Reason.TRAP, verdict) if verdict else None


def may_depend_on_parses(host: HostState, url: Url, now: float) -> bool:
    """Whether the URL would be skipped if all pages that are still being parsed proved to be wasted."""
    if not (unjudged := len(host.parses)):
        return False
    is_near_limit = host.site.max_pages is not None and host.record.pages + unjudged >= host.site.max_pages
    barren = host.yields.barren_pattern(url.url, linker_of(url), wasted=unjudged)
    return bool(is_near_limit or barren or host.traps.verdict(url.url, now, wasted=unjudged))


def _is_vouched_for(host: HostState, url: Url) -> bool:
    return bool(url.depth == 0 or url.hint or url.in_sitemap or host.site.matches(host.site.not_traps, url.url))


def _barren_first_visit(host: HostState, url: Url, now: float) -> Refusal | None:
    """It first goes to the back of the queue, so that the links of the pattern's samples have been tried."""
    pattern = host.yields.barren_pattern(url.url, linker_of(url), links_are_tried=host.follows_links)
    if pattern is None:
        return None
    if url.url in host.passed_over:
        return Refusal(Reason.TRAP, host.yields.verdict(pattern))
    if host.yields.takes_sample(url.url, pattern):
        return None
    host.passed_over.add(url.url)
    return Refusal(Reason.WAITING, None, retry_at=now)


def _idle_revisit(host: HostState, url: Url, now: float) -> Refusal | None:
    if not _never_had_a_document(url) or host.yields.takes_revisit(url.url, linker_of(url)):
        return None
    return Refusal(Reason(url.reason or ""), url.detail, retry_at=now + _IDLE_REVISIT_SECONDS)


def _never_had_a_document(url: Url) -> bool:
    """A rate of change is first estimated when a page answers, and a check is counted only against an earlier one."""
    if url.reason == Reason.NOINDEX:
        return url.checks == 0
    return url.reason in (Reason.NOT_FOUND, Reason.HTTP_ERROR, Reason.REDIRECT) and url.change_rate_per_day is None
