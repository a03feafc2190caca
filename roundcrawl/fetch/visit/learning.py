"""Part of saving a visit: what it teaches about the URL patterns of its host."""

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.visit.outcome import VisitOutcome
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import State, Url
from roundcrawl.policy.traps.yields import Yield


def learn(host: HostState, outcome: VisitOutcome, now: float) -> None:
    """Count the outcome of a page's visit towards its host's trap and yield counters."""
    before, after = outcome.before, outcome.after
    if before.content_hash:
        host.yields.record_revisit_of_document()
    is_first_outcome = before.last_fetched_at is None or (before.state == State.QUEUED and not before.content_hash)
    if not is_first_outcome or after.state == State.QUEUED:
        return
    # A page that refuses a use counts like any other, or the pages of its pattern that allow it would be lost.
    page, found_on = outcome.page if after.content_hash or after.reason == Reason.USE else None, linker_of(before)
    is_document = host.traps.record(
        before.url,
        now,
        signature=host.template.own_signature(before.url_id, page) if page else None,
        # Shells are alike whatever they stand for, so each counts as a distinct page with little text.
        content_hash=page.content_hash if page else before.url if after.reason == Reason.SHELL else None,
        title=page.title if page else None,
        records="".join(repr(record.data) for record in page.records) if page else "",
        found_on=found_on,
    )
    has_links = any(links.targets and links.are_followed for links in outcome.links)
    given = Yield.DOCUMENT if is_document else _yield_of(after)
    host.yields.record(before.url, found_on, given, has_links=has_links, is_redirected_to=before.hops > 0)


def linker_of(url: Url) -> str | None:
    """Return the page on which a URL was found, or None if a sitemap lists it."""
    return None if url.in_sitemap else url.discovered_from


def _yield_of(url: Url) -> Yield:
    if url.reason == Reason.NOINDEX or url.status in (401, 403):
        return Yield.WITHHELD
    return Yield.ELSEWHERE if url.content_hash or url.state == State.REDIRECTED else Yield.NOTHING
