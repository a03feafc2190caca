"""Records a round of `roundcrawl crawl` as a run of start_round, whose one step reports what the engine does.

Counting the documents reads the whole store, so that is left to `roundcrawl ui` as it starts, and to commit_sensor.
"""

from collections.abc import Iterable
from contextlib import suppress
from threading import Event

import dagster as dg

from crawl_assets.events.reporter import Reporter
from crawl_assets.in_process.recorder import Report
from crawl_assets.in_process.team_instance import names_on
from crawl_assets.jobs.forms import job_of
from crawl_assets.running.rounds import RoundObserver
from crawl_assets.running.steps import reporting_errors, stopping_when_terminated
from crawl_resources.names import ROUND_OP, START_JOB
from crawl_resources.partitions import IN_PROCESS_TAG, STORE_TAG
from roundcrawl.errors import CrawlError
from roundcrawl.store.store import Store

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class _FailingObserver(RoundObserver):
    """This observer fails the run with its round, which has failed in another process."""

    def round_failed(self, error: BaseException) -> None:
        raise error


def record_round(instance: dg.DagsterInstance, store: Store, stop: Event, reports: Iterable[Report]) -> None:
    """Pass on `reports` as they arrive. Terminating the run sets `stop`, which stops the crawl as Ctrl-C does."""
    names = names_on(instance)

    def pass_on(reporter: Reporter) -> None:
        observer = _FailingObserver(reporter)
        for report in reports:
            report.tell(observer, store)

    @dg.op(name=ROUND_OP)
    def step(context: dg.OpExecutionContext) -> None:
        with reporting_errors(), stopping_when_terminated(context, stop):
            pass_on(Reporter(instance, names, store, context.log_event, run_id=context.run.run_id))

    if instance.run_monitoring_enabled and instance.run_launcher.supports_check_run_worker_health:
        # The launcher would find no worker for a run that it has not launched, and fail it.
        pass_on(Reporter.outside_runs(instance, names, store))
        return
    tags = {IN_PROCESS_TAG: "true", STORE_TAG: store.head().store_id}
    try:
        with suppress(dg.DagsterExecutionInterruptedError):
            job_of(START_JOB, step).execute_in_process(_QUIET, instance=instance, tags=tags)
    except dg.Failure as failure:
        if isinstance(failure.__cause__, CrawlError):
            raise failure.__cause__ from None
        raise
