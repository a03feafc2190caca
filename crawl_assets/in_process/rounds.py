"""A round of `roundcrawl crawl` as a run of start_round, with the runner that the command already has.

Counting the documents reads the whole store, so that is left to `roundcrawl ui` as it starts, and to commit_sensor.
"""

from contextlib import suppress
from functools import lru_cache

import dagster as dg

from crawl_assets.events.reporter import Reporter
from crawl_assets.in_process.team_instance import names_on
from crawl_assets.jobs.rounds import ROUND_OP
from crawl_assets.running import rounds
from crawl_assets.running.steps import reporting_errors, stopping_when_terminated
from crawl_resources.names import START_JOB, Names
from crawl_resources.partitions import IN_PROCESS_TAG, STORE_TAG
from roundcrawl.errors import CrawlError
from roundcrawl.rounds.runner import Runner

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_round(instance: dg.DagsterInstance, runner: Runner) -> None:
    """The caller has the crawl lease. Terminating the run stops the crawl, as Ctrl-C does."""
    names = names_on(instance)
    if instance.run_monitoring_enabled and instance.run_launcher.supports_check_run_worker_health:
        # The launcher would find no worker for a run that it has not launched, and fail it.
        rounds.run_round(Reporter(instance, names, runner.store, instance.report_runless_asset_event), runner)
        return
    tags = {IN_PROCESS_TAG: "true", STORE_TAG: runner.store.head().store_id}
    try:
        with suppress(dg.DagsterExecutionInterruptedError):
            _job(runner, names).execute_in_process(_QUIET, instance=instance, tags=tags)
    except dg.Failure as failure:
        if isinstance(failure.__cause__, CrawlError):
            raise failure.__cause__ from None
        raise


@lru_cache(maxsize=1)
def _job(runner: Runner, names: Names) -> dg.JobDefinition:
    @dg.op(name=ROUND_OP)
    def op(context: dg.OpExecutionContext) -> None:
        reporter = Reporter(context.instance, names, runner.store, context.log_event, run_id=context.run.run_id)
        with reporting_errors(), stopping_when_terminated(context, runner.progress.stop):
            rounds.run_round(reporter, runner)

    @dg.job(name=START_JOB)
    def job() -> None:
        op()

    return job
