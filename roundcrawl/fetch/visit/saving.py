"""The last step of a visit: its rows go into the next checkpoint, and its links into the host's queue.

Nothing is awaited here, so a checkpoint has all of a visit or none of it.
"""

from roundcrawl.fetch import outlinks
from roundcrawl.fetch.following import LinkFollower
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.progress import Progress
from roundcrawl.fetch.results import BatchResults
from roundcrawl.fetch.visit.learning import learn
from roundcrawl.fetch.visit.outcome import VisitOutcome
from roundcrawl.fetch.visit.stand_ins import learn_not_found_page, slow_down_if_refused
from roundcrawl.model.records import Purpose, State, Url
from roundcrawl.net.exchange import Response
from roundcrawl.web.urls import origin_of


class ResultWriter:
    """Carries out the outcome of a visit."""

    def __init__(self, results: BatchResults, following: LinkFollower, progress: Progress) -> None:
        self._results = results
        self._following = following
        self._progress = progress

    def save(self, host: HostState, outcome: VisitOutcome, now: float) -> None:
        before, after = outcome.before, outcome.after
        self._results.add_url(after)
        if outcome.page and outcome.stores_page:
            signals = host.robots[origin_of(before.url)].signals(before.url)
            self._results.rows.pages.append(outcome.page.as_row(before, now, signals))
        if outcome.response:
            self._keep_response(before, outcome.response, now)
        if after.last_fetched_at != before.last_fetched_at:
            self._update_host(host, outcome, now)
        self._queue(host, outcome, now)
        self._progress.pages += outcome.is_checked
        self._progress.errors += outcome.is_error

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
        if slow_down_if_refused(host, after, now) and host.has_unsaved_wait(now):
            self._results.waiting.add(host)
        if before.last_fetched_at is None:
            host.record = host.record.replace(pages=host.record.pages + 1)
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
