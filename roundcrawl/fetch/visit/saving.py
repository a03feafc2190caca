"""The last step of a visit: its rows go into the next checkpoint, and its links into the host's queue.

Nothing is awaited here, so a checkpoint has all of a visit or none of it. Only a slow file is saved in two steps.
"""

from roundcrawl.fetch import outlinks
from roundcrawl.fetch.following import LinkFollower
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.progress import Progress
from roundcrawl.fetch.results import BatchResults
from roundcrawl.fetch.visit.learning import learn
from roundcrawl.fetch.visit.outcome import VisitOutcome
from roundcrawl.fetch.visit.stand_ins import learn_not_found_page
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import Purpose, State, Url
from roundcrawl.net.exchange import Response
from roundcrawl.web.robots.rules import Robots
from roundcrawl.web.urls import origin_of


class ResultWriter:
    """Carries out the outcome of a visit."""

    def __init__(self, results: BatchResults, following: LinkFollower, progress: Progress) -> None:
        self._results = results
        self._following = following
        self._progress = progress

    def store_file(self, host: HostState, url: Url, answer: Response, now: float) -> None:
        """Store a slow file before it is parsed. Its URL stays due until `save_file`."""
        self._results.add_url(url)
        self._keep_response(url, answer, now)
        self._count_page(host, url)

    def save_file(self, host: HostState, outcome: VisitOutcome, now: float) -> None:
        """Save what parsing a stored file gave, unless a ping has had its URL queued again since."""
        if self._results.latest[outcome.before.url_id] is outcome.before:
            self._record(host, outcome, now)

    def save(self, host: HostState, outcome: VisitOutcome, now: float) -> None:
        """Save a whole visit."""
        if outcome.response:
            self._keep_response(outcome.before, outcome.response, now, outcome.rendered_html)
        self._record(host, outcome, now)
        if outcome.after.last_fetched_at != outcome.before.last_fetched_at:
            self._count_page(host, outcome.before)

    def _record(self, host: HostState, outcome: VisitOutcome, now: float) -> None:
        before, after = outcome.before, outcome.after
        self._results.add_url(after)
        if outcome.page and outcome.stores_page:
            origin = origin_of(before.url)  # after a crash, a stored file is parsed without passing the gate again
            signals = (host.robots.get(origin) or Robots(host.rules_files[origin].rules or "")).signals(before.url)
            self._results.rows.pages.append(outcome.page.as_row(before, now, signals))
        if after.last_fetched_at != before.last_fetched_at:
            self._update_host(host, outcome, now)
        if host.refusals and host.has_unsaved_wait(now):
            self._results.waiting.add(host)
        self._queue(host, outcome, now)
        self._progress.pages += outcome.is_checked
        self._progress.errors += outcome.is_error

    def _count_page(self, host: HostState, url: Url) -> None:
        if url.purpose == Purpose.PAGE and url.last_fetched_at is None:
            host.record = host.record.replace(pages=host.record.pages + 1)
            self._results.touched.add(host)

    def _keep_response(self, url: Url, answer: Response, now: float, rendered_html: bytes = b"") -> None:
        self._results.add_response(url.url_id, url.url, answer, now, url.host)
        if rendered_html:
            self._results.count_unsaved(len(rendered_html))
            self._results.rows.rendered.append(self._results.rows.responses[-1] | {"body": rendered_html})

    def _update_host(self, host: HostState, outcome: VisitOutcome, now: float) -> None:
        before, after = outcome.before, outcome.after
        self._results.touched.add(host)
        host.record = outcome.host or host.record
        if after.state == State.REDIRECTED:
            host.redirects[after.url] = after
        if outcome.sets_cookie:
            host.cookie_setters.add(after.url)
        learn_not_found_page(host, outcome)
        if before.purpose != Purpose.PAGE:
            return
        host.slow_down_if_refused(after.status, now, is_bot_check=after.reason == Reason.BOT_CHECK)
        learn(host, outcome, now)

    def _queue(self, host: HostState, outcome: VisitOutcome, now: float) -> None:
        before, after = outcome.before, outcome.after
        if outcome.is_retried:
            host.queue.postpone(after, after.next_due_at or now)
        if before.content_hash and not after.content_hash and after.state in (State.FAILED, State.EXCLUDED):
            self._following.record(host, outlinks.no_links(before, now))
        self._following.record(host, outcome.links)
        if outcome.queued_again:
            self._results.add_url(outcome.queued_again)
            host.queue.push(outcome.queued_again)
