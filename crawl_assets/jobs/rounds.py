"""The jobs that crawl: until nothing is due, for one round, or for one part of a round."""

from typing import Any

import dagster as dg

from crawl_assets.events.reporter import Reporter
from crawl_assets.events.status import crawl_status
from crawl_assets.jobs.forms import job_of
from crawl_assets.running.rounds import RoundObserver, log_outcome
from crawl_assets.running.steps import reporting_errors, stopping_when_terminated
from crawl_resources.crawl import crawl_of
from crawl_resources.names import (
    COMMITTED_ROUND,
    CRAWL_JOB,
    DOCUMENTS,
    FETCH_JOB,
    MATCH_JOB,
    MERGE_JOB,
    ROUND_OP,
    START_JOB,
    Names,
)
from crawl_resources.partitions import ROUND_TAG, shards_of
from crawl_resources.seeds import add_declared_seeds, require_seeds
from crawl_sensors.dead_runs import fail_dead_runs
from roundcrawl.corpus.copies.catalog import match_shards
from roundcrawl.errors import CrawlError
from roundcrawl.fetch.address_slots import write_address_askers
from roundcrawl.fetch.progress import Progress, Work
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import leases
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.upgrade import upgrade


def crawl_documents(names: Names) -> Any:
    """Define the job that materializes `documents`, and so crawls until nothing is due."""
    return _asset_job(names, CRAWL_JOB, dg.AssetSelection.assets(names.key(DOCUMENTS)), "Crawls until nothing is due.")


def round_halves(names: Names) -> list[Any]:
    """Define fetch_round and merge_round. In a single job, dedup_set would not wait for other runs' links."""
    first = dg.AssetSelection.assets(names.key(Stage.LINKS)).upstream()
    second = dg.AssetSelection.assets(*map(names.key, (Stage.DEDUP, Stage.DOCUMENTS, COMMITTED_ROUND)))
    return [
        _asset_job(names, FETCH_JOB, first, "The first half of a round, in which each shard works on its own."),
        _asset_job(names, MERGE_JOB, second, "The second half, which needs the links of all shards and commits."),
    ]


def start_round(names: Names) -> dg.JobDefinition:
    """Define the job that runs one round. In a fleet it only opens the round, and round_sensor does the rest."""

    @dg.op(name=names.of(ROUND_OP), required_resource_keys={names.resource})
    def run_next_round(context: dg.OpExecutionContext) -> None:
        """Runs one whole round, or finishes the one that is open."""
        crawl, progress = crawl_of(context, names), Progress()
        with reporting_errors():
            reporter = Reporter.in_run(context, names, crawl)
            add_declared_seeds(context.instance, names, reporter.store, crawl.seeds)
            require_seeds(names, reporter.store)
            if reporter.store.settings.shards_per_run:
                round_ = open_round(reporter.store)
                write_address_askers(round_)
                reporter.register_round(round_.head)
                context.log.info(f"The round is open. {names.of('round_sensor')}, if it is on, launches its shards.")
                return
            if (lease := leases.take_unless_held(reporter.store, leases.CRAWL)) is None:
                raise CrawlError("a crawl is already running on this store: let it finish, or stop it first")
            runner = Runner(reporter.store.under(lease), progress)
            with lease, runner, stopping_when_terminated(context, progress.stop):
                fail_dead_runs(context.instance, names, reporter.store)
                work = Work(progress, reporter.store.head().round)
                runner.run_round(RoundObserver(reporter))
                reporter.report_products()
                status = crawl_status(names, reporter.store, work)
                reporter.emit(status.as_event())
                log_outcome(context, status)

    return job_of(names.of(START_JOB), run_next_round)


def match_round(names: Names) -> dg.JobDefinition:
    @dg.op(name=names.of("match_buckets"), required_resource_keys={names.resource})
    def match_buckets(context: dg.OpExecutionContext) -> None:
        """Between the halves of a large round of a fleet: looks for the copies of its pages, shard by shard."""
        with reporting_errors():
            store = crawl_of(context, names).store()
            head = upgrade(store)
            if head.plan and context.run.tags.get(ROUND_TAG) in (None, str(head.plan.round)):
                match_shards(OpenRound(store, head), shards_of(context.run, head))

    return job_of(names.of(MATCH_JOB), match_buckets)


def _asset_job(names: Names, name: str, selection: dg.AssetSelection, description: str) -> Any:
    return dg.define_asset_job(names.of(name), selection, description=description, executor_def=dg.in_process_executor)
