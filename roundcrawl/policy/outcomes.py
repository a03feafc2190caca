"""Updates a URL's record for each outcome of a visit: its state, its document and when it is next due."""

from dataclasses import dataclass

from roundcrawl.model.history import History
from roundcrawl.model.reasons import BY_RULE, Reason
from roundcrawl.model.records import DAY, HOUR, Hint, Host, Purpose, State, Url
from roundcrawl.policy import recrawl
from roundcrawl.policy.admission import Admission
from roundcrawl.web.urls import origin_of
from roundcrawl.web.uses import ROBOTS_FILE, TDMREP_FILE, Answer

MAX_ATTEMPTS = 3  # in a row; then the URL has failed, and is tried again much later
TRUSTED_LASTMOD = 0.25
_LOOK_AGAIN_SECONDS: dict[str, float] = {Reason.ROBOTS: 7 * DAY, Reason.USE: 7 * DAY, Reason.TRAP: 7 * DAY}
_TRANSIENT_STAND_INS = (Reason.BOT_CHECK, Reason.ERROR_PAGE, Reason.EMPTY)
_SOON_SECONDS = 4 * HOUR


@dataclass(frozen=True)
class Revisits:
    """Sets when a URL that has answered is due again."""

    admission: Admission
    price: float  # the freshness that a fetch has to gain; see recrawl.py
    sitemap_seconds: float

    def schedule(self, url: Url, host: Host, now: float) -> Url:
        """Return `url` with the time of its next visit."""
        if url.purpose == Purpose.SITEMAP:
            return url.replace(next_due_at=now + self.sitemap_seconds)
        seconds = self.admission.fixed_interval(url.url, url.host)
        if seconds is None:
            seconds = DAY * recrawl.revisit_days(url.history, host.history, url.importance, self.price)
        return url.replace(
            next_due_at=now + seconds,
            hint=Hint.HOT if self.admission.is_hot(url.url, url.host) else None,
            change_rate_per_day=recrawl.change_rate(url.history, host.history),
        )

    def retry_sitemap(self, before: Url, after: Url, now: float) -> Url:
        """Schedule a sitemap that failed: at its usual interval for a day, and then ever more rarely.

        A guessed /sitemap.xml that has never existed keeps the ordinary schedule of a failed URL.
        """
        read_at = before.last_checked_at
        is_guess = read_at is None and before.url == f"{origin_of(before.url)}/sitemap.xml"
        if is_guess or after.state in (State.FETCHED, State.QUEUED) or after.next_due_at is None:
            return after
        overdue = (now - (read_at or before.first_seen_at) - DAY) / 4
        due_at = max(now + self.sitemap_seconds, min(now + overdue, after.next_due_at))
        return after.replace(next_due_at=due_at, last_checked_at=read_at)


def excluded(url: Url, reason: Reason, now: float, detail: str | None = None) -> Url:
    """Return `url` as excluded. Only the site's own wish also removes its document."""
    again = None if reason in BY_RULE or reason is Reason.MAX_PAGES else _LOOK_AGAIN_SECONDS.get(reason, 90 * DAY)
    if reason is Reason.UNWANTED_TYPE and url.content_hash:  # such as an error in plain text, where a page was
        url, again = url.replace(attempts=url.attempts + 1), _doubled(HOUR, url.attempts + 1)
    url = url.without_page() if reason in (Reason.ROBOTS, Reason.USE) else url
    return url.replace(state=State.EXCLUDED, reason=reason, detail=detail, hint=None, next_due_at=again and now + again)


def refused(url: Url, refusal: Answer, now: float) -> Url:
    """Return `url` without its page. If only the page itself refuses the use, it is visited to see if it relents."""
    if refusal.source in (ROBOTS_FILE, TDMREP_FILE):
        return excluded(url, Reason.USE, now, str(refusal))
    return url.without_page().replace(reason=Reason.USE, detail=str(refusal))


def deferred(url: Url, reason: str, detail: str | None, until: float) -> Url:
    """Return `url` put off until its origin or robots.txt can be reached. This does not count as an attempt."""
    hint = None if url.hint == Hint.OPERATOR else url.hint  # the operator's request has had its try
    return url.replace(reason=reason, detail=detail, next_due_at=until, hint=hint)


def checked(url: Url, host: Host, status: int, now: float, *, changed: bool) -> tuple[Url, Host]:
    """Return the URL and host after the server sent the page, or said that it is not modified."""
    if (before := url.last_checked_at) is not None and url.purpose == Purpose.PAGE:
        days = max(now - before, 1) / DAY
        url, host = url.observed(days, changed), host.observed(days, changed)
        if url.hint == Hint.SITEMAP:
            host = host.replace(lastmod_trust=host.lastmod_trust + 0.1 * (changed - host.lastmod_trust))
        elif changed and url.lastmod_at and url.lastmod_at > before:
            host = host.replace(lastmod_trust=host.lastmod_trust + 0.1 * (1 - host.lastmod_trust))
    return _answered(url, State.FETCHED, status, now).replace(last_checked_at=now), host


def redirected(url: Url, status: int, target: str, now: float, *, permanent: bool) -> Url:
    """Return `url` as redirected to `target`. Only a permanent redirect removes its document."""
    seconds: float = (30 if permanent else 3) * DAY
    if url.content_hash and not permanent and url.last_checked_at:  # the page may be back at any moment
        seconds = min(max(now - url.last_checked_at, HOUR) if url.state == State.REDIRECTED else HOUR, seconds)
    url = _answered(url.without_page() if permanent else url, State.REDIRECTED, status, now)
    return url.replace(reason=Reason.REDIRECT, detail=target, next_due_at=now + seconds)


def failed(
    url: Url,
    reason: Reason,
    status: int | None,
    detail: str | None,
    now: float,
    *,
    passing: bool,
    may_heal: bool = False,
) -> Url:
    """Return `url` after a failed visit. A `passing` (transient) failure leaves it queued while it has attempts.

    A shell is tried again soon only if it `may_heal`, which it does not without a browser.
    """
    attempts, had_page = url.attempts + 1, url.content_hash is not None
    repeated_404 = reason is Reason.NOT_FOUND and (url.reason == reason or url.status == 404)
    if reason is Reason.GONE or repeated_404:
        url = url.without_page()
    url = url.replace(reason=reason, detail=detail, status=status, attempts=attempts, last_fetched_at=now)
    if passing and attempts < MAX_ATTEMPTS:
        return url.replace(state=State.QUEUED, next_due_at=now)
    is_transient = reason in _TRANSIENT_STAND_INS or (reason is Reason.SHELL and may_heal)
    seconds = _doubled(HOUR if passing or url.content_hash or is_transient else 7 * DAY, attempts)
    # Retry soon a seed, which shows when its whole site has recovered, and a page that has only just gone.
    if had_page and (url.depth == 0 or repeated_404):
        seconds = min(seconds, _SOON_SECONDS)
    return url.replace(state=State.FAILED, next_due_at=now + seconds, hint=None)


def withheld(before: Url, after: Url, reason: Reason, now: float) -> Url:
    """Return `after` with the document and change history of `before`, for an answer that is not believed yet."""
    names = ("content_hash", "answer_hash", "etag", "last_modified", "last_checked_at", "change_rate_per_day")
    after = after.replace(
        **{name: getattr(before, name) for name in (*names, "values_hash", *History.__dataclass_fields__)}
    )
    if after.state != State.FETCHED:
        return after
    return failed(after.replace(attempts=before.attempts), reason, after.status, None, now, passing=False).replace(
        last_fetched_at=after.last_fetched_at
    )


def widens_scope(url: Url, *, permanent: bool) -> bool:
    """Whether a seed's redirect adds its target to the scope. A later temporary one may just lead to a sign-in."""
    is_first_answer = url.state in (State.QUEUED, State.FAILED) and not url.content_hash and not url.checks
    return permanent or is_first_answer or url.purpose != Purpose.PAGE


def _doubled(seconds: float, attempts: int) -> float:
    return min(seconds * 2.0 ** min(attempts - 1, 12), 90 * DAY)


def _answered(url: Url, state: State, status: int, now: float) -> Url:
    return url.replace(
        state=state,
        status=status,
        reason=None,
        detail=None,
        hint=None,
        attempts=0,
        last_fetched_at=now,
        is_imported=None,
    )
