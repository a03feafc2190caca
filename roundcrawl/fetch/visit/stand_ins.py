"""The outcome of an answer that bears the marks of a stand-in."""

from hashlib import sha256

from roundcrawl.extract.parsing import ParsedPage
from roundcrawl.extract.records import Page
from roundcrawl.fetch import outlinks
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.visit.outcome import VisitOutcome
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import Purpose, Url
from roundcrawl.net.exchange import Response
from roundcrawl.policy import outcomes
from roundcrawl.policy.stand_ins.likeness import sketch
from roundcrawl.policy.stand_ins.marks import SHORT_WORDS, StandInMark
from roundcrawl.web.urls import target_of


def stand_in(host: HostState, url: Url, answer: Response, page: ParsedPage, now: float) -> VisitOutcome | None:
    """Return a failure that keeps the URL's earlier page if this one is a stand-in, or else None."""
    mark = page.stand_in
    if mark is None and page.is_blank and not page.noindex:
        mark = StandInMark(
            Reason.SHELL, "it was still empty after its scripts" if host.renders else "it was not rendered"
        )
    if mark is None and _is_not_found_page(host, url, page):
        mark = StandInMark(Reason.NOT_FOUND, "it is the page that the site gave for its missing sitemap")
    if mark is None or (page.noindex and not url.content_hash and mark.reason is Reason.SIGN_IN):
        return None
    # The document may be this very stand-in, from before its marks were known.
    was_a_shell = mark.reason is Reason.SHELL and url.answer_hash == Reason.SHELL  # see frontier/intake/new_rules.py
    had = url.without_page() if page.content_hash == url.content_hash or was_a_shell else url
    after = outcomes.failed(had, mark.reason, answer.status, mark.detail, now, passing=False, may_heal=host.renders)
    is_followed = not had.content_hash and mark.reason is not Reason.BOT_CHECK  # its menu may be the only way on
    return VisitOutcome(url, after, links=outlinks.page_links(url, page, now, host.site) if is_followed else ())


def learn_not_found_page(host: HostState, outcome: VisitOutcome) -> None:
    """What a site gives for a /sitemap.xml that it lacks is its not-found page, in whatever language.

    That does not hold if a seed gives the same, or if scripts may yet make different pages of it.
    """
    url, page = outcome.before, outcome.page
    if page is None or host.renders or (url.purpose == Purpose.PAGE and url.depth):
        return
    fingerprint, known = _fingerprint(url, page), host.record.not_found_hash
    if url.purpose != Purpose.PAGE:
        known = fingerprint
    elif fingerprint:
        host.seed_texts.add(fingerprint)
    host.record = host.record.replace(not_found_hash=None if known in host.seed_texts else known)


def _is_not_found_page(host: HostState, url: Url, page: Page) -> bool:
    if host.record.not_found_hash is None or host.renders or not url.depth or target_of(url.url) == "/":
        return False
    return _fingerprint(url, page) == host.record.not_found_hash


def _fingerprint(url: Url, page: Page) -> str | None:
    """Equal for short pages that differ only in the address or reference that they quote."""
    if not 0 < page.word_count <= SHORT_WORDS:
        return None
    return sha256(repr(sketch(f"{page.title or ''} {page.text}", url.url)).encode()).hexdigest()[:16]
