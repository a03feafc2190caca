"""The command line's loop of rounds: each is a Dagster run, in this process."""

import gc
import math
from collections.abc import Callable
from itertools import count

from roundcrawl.fetch.progress import Progress
from roundcrawl.frontier.access import access_has_changed
from roundcrawl.rounds.commits import after_commit
from roundcrawl.rounds.runner import Runner
from roundcrawl.rounds.waiting import wait_for_work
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
    with lease, Runner(store.under(lease), progress) as runner:
        runner.parsing.pool.start()  # the workers load their libraries while this process loads Dagster
        gc.disable()  # importing makes a million objects and no garbage
        from crawl_assets.in_process.instance import instance_of
        from crawl_assets.in_process.rounds import run_round
        from crawl_resources.names import Names
        from crawl_sensors.dead_runs import fail_dead_runs

        collect_garbage_rarely()
        after_commit(store)
        most_seconds = math.inf if watch else store.settings.linger_seconds
        with instance_of(store) as instance:
            fail_dead_runs(instance, Names(), store)
            for number in range(max_rounds) if max_rounds else count():
                is_due = number == 0 and access_has_changed(store)
                if progress.pages_left < 1 or not (is_due or wait_for_work(runner.store, progress.stop, most_seconds)):
                    break
                run_round(instance, runner)


def collect_garbage_rarely() -> None:
    """A batch holds many objects and makes few cycles. By default the collector takes a tenth of the fetch loop."""
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
