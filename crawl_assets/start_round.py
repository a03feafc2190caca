"""The job that starts a round: by one click, or from a sensor or a schedule."""

import dagster as dg

from crawl_assets.round_jobs import run_round
from crawl_resources import CrawlResource
from crawl_resources.partitions import register
from crawl_sensors.dead_runs import fail_dead_runs
from roundcrawl.errors import CrawlError
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import leases


@dg.op
def run_next_round(context: dg.OpExecutionContext, roundcrawl: CrawlResource) -> None:
    try:
        with roundcrawl.runner() as runner:
            store = runner.store
            store.head()
            if store.settings.shards_per_run:
                register(context.instance, open_round(store).head)
                context.log.info("The round is open. round_sensor, if it is on, launches the runs of its shards.")
                return
            lease = leases.take_unless_held(store, leases.CRAWL)
            if lease is None:
                raise CrawlError("a crawl is already running on this store: let it finish, or stop it first")
            with lease, Runner(store.under(lease), runner.progress) as holder:
                fail_dead_runs(context.instance, store)
                run_round(context.instance, holder)
    except CrawlError as error:
        raise dg.Failure(str(error)) from error


@dg.job(executor_def=dg.in_process_executor)
def start_round() -> None:
    """Runs one whole round, or finishes the one that is open."""
    run_next_round()
