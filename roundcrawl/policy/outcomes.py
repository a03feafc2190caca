"""What each outcome of a visit does to a URL: its state, its document and its next turn."""

from dataclasses import dataclass

from roundcrawl.model.reasons import BY_RULE, Reason
from roundcrawl.model.records import DAY, HOUR, Hint, Host, Purpose, State, Url
from roundcrawl.policy import recrawl
from roundcrawl.policy.admission import Admission

MAX_ATTEMPTS = 3  # in a row; then the URL has failed, and is tried again much later
TRUSTED_LASTMOD = 0.25
_LOOK_AGAIN_SECONDS: dict[str, float] = {Reason.ROBOTS: 7 * DAY, Reason.TRAP: 7 * DAY}


@dataclass(frozen=True)
class Revisits:
    """When a URL that answered is due again."""

    admission: Admission
    price: float
    sitemap_seconds: float

    def schedule(self, url: Url, host: Host, now: float) -> Url:
        if url.purpose == Purpose.SITEMAP:
            return url.but(next_due_at=now + self.sitemap_seconds)
        if url.purpose == Purpose.RESOURCE:  # due again when a render finds it stale
            return url.but(next_due_at=None)
        seconds = self.admission.fixed_interval(url.url, url.host)
        if seconds is None:
            seconds = DAY * recrawl.revisit_days(url.history, host.history, url.priority, self.price)
        return url.but(
            next_due_at=now + seconds,
            hint=Hint.HOT if self.admission.is_hot(url.url, url.host) else None,
            change_rate_per_day=recrawl.change_rate(url.history, host.history),
        )


def excluded(url: Url, reason: Reason, now: float, detail: str | None = None) -> Url:
    """Not to be fetched. Only robots.txt takes the document away: it is the site's word, where the others are ours."""
    again = None if reason in BY_RULE or reason is Reason.MAX_PAGES else _LOOK_AGAIN_SECONDS.get(reason, 90 * DAY)
    url = url.without_page() if reason is Reason.ROBOTS else url
    return url.but(state=State.EXCLUDED, reason=reason, detail=detail, hint=None, next_due_at=again and now + again)


def deferred(url: Url, reason: str, detail: str | None, until: float) -> Url:
    """Its origin cannot be reached or asked for its rules. That costs the URL no attempt."""
    hint = None if url.hint == Hint.OPERATOR else url.hint  # the operator has had the try that was asked for
    return url.but(reason=reason, detail=detail, next_due_at=until, hint=hint)


def checked(url: Url, host: Host, status: int, now: float, *, changed: bool) -> tuple[Url, Host]:
    """The server gave the page, or said that it is the same."""
    if (before := url.last_checked_at) is not None and url.purpose == Purpose.PAGE:
        days = max(now - before, 1) / DAY
        url, host = url.observed(days, changed), host.observed(days, changed)
        if url.hint == Hint.SITEMAP:
            host = host.but(lastmod_trust=host.lastmod_trust + 0.1 * (changed - host.lastmod_trust))
        elif changed and url.lastmod_at and url.lastmod_at > before:
            host = host.but(lastmod_trust=host.lastmod_trust + 0.1 * (1 - host.lastmod_trust))
    return _answered(url, State.FETCHED, status, now).but(last_checked_at=now), host


def redirected(url: Url, status: int, target: str, now: float, *, permanent: bool) -> Url:
    url = _answered(url.without_page() if permanent else url, State.REDIRECTED, status, now)
    return url.but(reason=Reason.REDIRECT, detail=target, next_due_at=now + (30 if permanent else 3) * DAY)


def failed(url: Url, reason: Reason, status: int | None, detail: str | None, now: float, *, passing: bool) -> Url:
    """No page came of it. A `passing` failure leaves the URL queued, until it has used up its attempts."""
    attempts = url.attempts + 1
    repeated_404 = reason is Reason.NOT_FOUND and url.status == status
    if reason is Reason.GONE or repeated_404:
        url = url.without_page()
    url = url.but(reason=reason, detail=detail, status=status, attempts=attempts, last_fetched_at=now)
    if passing and attempts < MAX_ATTEMPTS:
        return url.but(state=State.QUEUED, next_due_at=now)
    soon = passing or url.content_hash is not None
    seconds = min((HOUR if soon else 7 * DAY) * 2 ** min(attempts - 1, 12), 90 * DAY)
    return url.but(state=State.FAILED, next_due_at=now + seconds, hint=None)


def _answered(url: Url, state: State, status: int, now: float) -> Url:
    return url.but(state=state, status=status, reason=None, detail=None, hint=None, attempts=0, last_fetched_at=now)
