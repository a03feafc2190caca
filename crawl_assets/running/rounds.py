"""Runs whole rounds, and reports each stage's partitions as it goes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from crawl_assets.events.reporter import Reporter
from crawl_assets.events.stages import stage_names
from crawl_assets.events.status import CrawlStatus
from crawl_assets.running.history import forget_old_runs
from crawl_assets.running.steps import Context
from crawl_resources.names import RENDERED_PAGES
from crawl_sensors.dead_runs import fail_dead_runs
from roundcrawl.fetch.progress import Progress
from roundcrawl.frontier.intake.access import access_has_changed
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.next_step import Wait, next_step
from roundcrawl.rounds.runner import Runner
from roundcrawl.rounds.waiting import due_rounds
from roundcrawl.store import leases
from roundcrawl.store.manifests import Stage

OUTCOME_TAG = "roundcrawl/outcome"


def run_round(reporter: Reporter, runner: Runner) -> None:
    """Finish the open round, or else run a new one."""
    round_ = open_round(runner.store)
    reporter.opened(round_.head)
    reporter.missed_stages(round_.head)
    forget_old_runs(reporter.instance, round_.head.store_id)
    for stage in stage_names(runner.store.settings):
        if stage == RENDERED_PAGES:
            outputs = runner.render(round_, round_.shards)
        else:
            outputs = runner.run(Stage(stage), round_.number, round_.shards)
        reporter.stage(stage, round_.number, {shard: outputs.get(shard) for shard in round_.shards})
    reporter.committed(runner.store.head())


@contextmanager
def sole_runner(reporter: Reporter, progress: Progress) -> Iterator[Runner | None]:
    """A runner that holds the crawl lease, or None if another crawl is running on the store."""
    store = reporter.store
    lease = leases.take_unless_held(store, leases.CRAWL)
    if lease is None:
        yield None
        return
    with lease, Runner(store.under(lease), progress) as runner:
        fail_dead_runs(reporter.instance, reporter.names, store)
        yield runner


def crawl_until_done(context: Context, reporter: Reporter, progress: Progress, max_rounds: int | None) -> None:
    """If another crawl is running, wait until it has done the work or has left the rest."""
    store = reporter.store
    if store.head().is_demo:
        context.log.warning(f"The store holds the demo, whose web is gone. Launch {reporter.names.of('seed')} first.")
        return
    for attempt in count():
        with sole_runner(reporter, progress) as runner:
            if runner:
                _crawl(reporter, runner, max_rounds)
                return
        if attempt == 0:
            context.log.info("Another crawl is running on this store. Waiting for it.")
        if isinstance(next_step(store, time.time()), Wait) or progress.stop.wait(store.blobs.poll_seconds):
            return


def _crawl(reporter: Reporter, runner: Runner, max_rounds: int | None) -> None:
    store, linger_seconds = runner.store, runner.store.settings.linger_seconds
    for done in due_rounds(store, runner.progress, max_rounds, linger_seconds, starts_now=access_has_changed(store)):
        if done:
            reporter.documents()  # the caller reports those of the last round
        run_round(reporter, runner)


def tell_outcome(context: Context, status: CrawlStatus) -> None:
    """Put the summary into the run's log, and its outcome into a tag that the list of runs shows."""
    log = context.log.info if status.passed else context.log.warning
    log("\n".join(status.lines))
    context.instance.add_run_tags(context.run.run_id, {OUTCOME_TAG: status.outcome.value})
