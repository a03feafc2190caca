"""The command line's loop of rounds: each is a Dagster run, in this process."""

import gc
import math
import time
from collections.abc import Callable

from crawl_assets.in_process.head_start import HeadStartRunner
from roundcrawl.fetch.progress import Progress
from roundcrawl.frontier.intake.access import access_has_changed
from roundcrawl.rounds.commits import after_commit
from roundcrawl.rounds.next_step import Wait, next_step
from roundcrawl.rounds.waiting import due_rounds
from roundcrawl.store import leases
from roundcrawl.store.store import Store


def run_rounds(
    store: Store, progress: Progress, max_rounds: int | None, watch: bool, say: Callable[[str], None]
) -> None:
    lease = store.blobs.try_lease(leases.CRAWL)
    if lease is None:
        say("Another crawl holds this store, and takes any seeds given here. Waiting for it to end; Ctrl-C gives up.")
        lease = leases.wait_unless(store, leases.CRAWL, progress.stop.is_set)
    if lease is None:
        return
    with lease, HeadStartRunner(store.under(lease), progress) as runner:
        runner.parsing.pool.start()  # the workers load their libraries meanwhile
        after_commit(store)
        starts_now = not progress.stop.is_set() and (
            access_has_changed(store) or not isinstance(next_step(runner.store, time.time()), Wait)
        )
        if starts_now:
            runner.start_fetching()
        gc.disable()  # importing makes a million objects and no garbage
        from crawl_assets.in_process.instance import instance_of
        from crawl_assets.in_process.rounds import run_round
        from crawl_resources.names import Names
        from crawl_sensors.dead_runs import fail_dead_runs

        most_seconds = math.inf if watch else store.settings.linger_seconds
        with instance_of(store, say) as instance:
            collect_garbage_rarely()
            fail_dead_runs(instance, Names(), store)
            for _ in due_rounds(runner.store, progress, max_rounds, most_seconds, starts_now=starts_now):
                run_round(instance, runner)


def collect_garbage_rarely() -> None:
    """A batch holds many objects and makes few cycles. By default the collector takes a tenth of the fetch loop."""
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
