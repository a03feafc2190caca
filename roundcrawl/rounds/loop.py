"""The crawl's one loop. The command, the asset `documents` and `roundcrawl.crawl` all run their rounds here."""

import math
import threading
import time
from typing import TYPE_CHECKING

from roundcrawl.fetch.progress import Progress
from roundcrawl.frontier.intake.access import access_has_changed
from roundcrawl.rounds.finishing import finish_commit
from roundcrawl.rounds.next_step import Wait, next_step
from roundcrawl.rounds.observer import Observer
from roundcrawl.store import inbox, leases
from roundcrawl.store.store import Store

if TYPE_CHECKING:
    from roundcrawl.rounds.runner import Runner

_LOOKS_BETWEEN_HEADS = 40  # a wait lists the inbox so many times before it reads the head again
_SECONDS_BETWEEN_RANKINGS = 600  # of a crawl that watches, and so never ends


def run_crawl(
    store: Store,
    progress: Progress,
    observer: Observer,
    *,
    max_rounds: int | None = None,
    watch: bool = False,
    outwaits_others: bool = False,
) -> None:
    """Take the crawl lease, and run rounds until nothing is due or `progress` says to stop.

    If another crawl holds the lease, wait until it has done all that is due. With `outwaits_others`, until it ends.
    """

    def should_give_up() -> bool:
        if outwaits_others:
            return progress.stop.is_set()
        return progress.stop.wait(store.blobs.poll_seconds) or (store.blobs.is_leased(leases.CRAWL) and _is_idle(store))

    if (lease := store.blobs.try_lease(leases.CRAWL)) is None:
        observer.waiting_for_lease()
        if (lease := leases.wait_unless(store, leases.CRAWL, should_give_up)) is None:
            return
    with lease:
        finish_commit(store)
        store, linger = store.under(lease), store.settings.linger_seconds
        if not (watch or access_has_changed(store) or wait_for_work(store, progress.stop, linger)):
            return
        with observer.crawling():
            from roundcrawl.rounds.ranking import rank_if_cheap  # these take as long to import as all the rest
            from roundcrawl.rounds.runner import Runner

            with Runner(store, progress) as runner:
                runner.parsing.pool.start()  # a parser loads its libraries while the batch is chosen
                rounds = run_due_rounds(runner, observer, max_rounds=max_rounds, watch=watch)
            if rounds and not progress.stop.is_set():
                rank_if_cheap(store)


def run_due_rounds(runner: "Runner", observer: Observer, *, max_rounds: int | None = None, watch: bool = False) -> int:
    """Run each round as it falls due, and return how many ran. With `watch`, wait for work however long it takes."""
    from roundcrawl.rounds.ranking import rank_if_cheap  # which loads Arrow

    store, progress, done = runner.store, runner.progress, 0
    most_seconds = math.inf if watch else store.settings.linger_seconds
    rank_at = time.monotonic() if watch else math.inf
    while done != max_rounds and progress.pages_left >= 1 and not progress.stop.is_set():
        has_new_access = done == 0 and access_has_changed(store)  # the store alone does not show a new password
        if not has_new_access and not wait_for_work(store, progress.stop, most_seconds):
            break
        runner.run_round(observer)
        done += 1
        if time.monotonic() >= rank_at and not progress.stop.is_set() and _is_idle(store):
            rank_if_cheap(store)
            rank_at = time.monotonic() + _SECONDS_BETWEEN_RANKINGS
    return done


def wait_for_work(store: Store, stop: threading.Event, most_seconds: float) -> bool:
    """Wait until a round has work. Return False once `stop` is set, or if nothing falls due within `most_seconds`."""
    with store.idle():
        while not stop.is_set():
            seen = inbox.keys(store)
            step = next_step(store, now := time.time())
            if not isinstance(step, Wait):
                return True
            if step.until > now + most_seconds:
                break
            for _ in range(_LOOKS_BETWEEN_HEADS):
                left = step.until - time.time()
                if stop.wait(min(left, store.blobs.poll_seconds)) or left <= store.blobs.poll_seconds:
                    break
                if inbox.keys(store) != seen:
                    break
    return False


def _is_idle(store: Store) -> bool:
    return isinstance(next_step(store, time.time()), Wait)
