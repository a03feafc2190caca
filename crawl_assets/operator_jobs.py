"""The operator's commands as jobs, each with a form."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from crawl_assets.forms import BlockForm, PauseForm, RecrawlForm, SeedForm, Signed, ThrottleForm, UnblockForm
from crawl_assets.rendering import fetch_assets
from crawl_assets.round_jobs import MERGE_ASSETS
from crawl_assets.run_history import forget_old_runs
from crawl_resources import CrawlResource
from crawl_resources.partitions import register
from roundcrawl.errors import CrawlError
from roundcrawl.operate import upkeep
from roundcrawl.operate.controls import Operator, checked_urls
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import leases
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.sweep import erase

_NEEDS_A_ROUND = "If no crawl is running, launch the start_round job or turn on round_sensor."
_AHEAD_OF_ROUNDS = {"dagster/priority": "10"}


@dg.op
def post_seed(context: dg.OpExecutionContext, config: SeedForm, roundcrawl: CrawlResource) -> None:
    """Adds seeds. Makes the store if there is none, and clears the demo away."""
    with _operator(roundcrawl, config, needs_store=False) as operator:
        store = operator.store
        urls = checked_urls(config.urls, store.settings)
        if store.exists() and store.head().is_demo:
            _clear_demo(context.instance, store)
            context.log.info(f"{store.blobs.location} held the demo, which has been cleared away.")
        register(context.instance, store.create())
        operator.seed(urls)
    context.log.info(f"Seeds added: {len(urls):,}. {_NEEDS_A_ROUND}")


@dg.op
def post_recrawl(context: dg.OpExecutionContext, config: RecrawlForm, roundcrawl: CrawlResource) -> None:
    """Has some pages, a host or everything fetched again, ahead of other work."""
    with _operator(roundcrawl, config) as operator:
        operator.recrawl(config.urls, config.host or None, config.all)
    context.log.info(f"Queued. {_NEEDS_A_ROUND}")


@dg.op
def post_block(config: BlockForm, roundcrawl: CrawlResource) -> None:
    """Stops all requests to a host, also those of a batch that is running."""
    with _operator(roundcrawl, config) as operator:
        operator.block(config.host, config.until)


@dg.op
def post_unblock(config: UnblockForm, roundcrawl: CrawlResource) -> None:
    """Lifts a block."""
    with _operator(roundcrawl, config) as operator:
        operator.unblock(config.host)


@dg.op
def post_throttle(config: ThrottleForm, roundcrawl: CrawlResource) -> None:
    """Slows a host down."""
    with _operator(roundcrawl, config) as operator:
        operator.throttle(config.host, config.delay_seconds, config.until)


@dg.op
def post_pause(config: PauseForm, roundcrawl: CrawlResource) -> None:
    """Stops all requests, until the resume job or the end time."""
    with _operator(roundcrawl, config) as operator:
        operator.pause(config.until)


@dg.op
def post_resume(config: Signed, roundcrawl: CrawlResource) -> None:
    """Lifts a pause."""
    with _operator(roundcrawl, config) as operator:
        operator.resume()


@dg.op
def derive_again(context: dg.OpExecutionContext, config: Signed, roundcrawl: CrawlResource) -> None:
    """Derives pages again from their stored bodies, if the extractor or fields have changed. Sends no request."""
    with _operator(roundcrawl, config) as operator, Runner(operator.store) as runner:
        stale = upkeep.reprocess(runner, operator)
        register(context.instance, operator.store.head())
    context.add_output_metadata({"pages": stale})


@dg.op
def merge_files(context: dg.OpExecutionContext, roundcrawl: CrawlResource) -> None:
    """Merges files, expires the archive, deletes orphans, and takes old rounds off the partition grid."""
    with _operator(roundcrawl, Signed()) as operator:
        context.add_output_metadata(vars(upkeep.compact(operator.store)))
        head = operator.store.head()
        register(context.instance, head)
        forget_old_runs(context.instance, head.store_id)


@contextmanager
def _operator(crawl: CrawlResource, form: Signed, *, needs_store: bool = True) -> Iterator[Operator]:
    try:
        store = crawl.store()
        if needs_store and not store.exists():
            raise CrawlError(f"there is no store at {store.blobs.location}: launch the seed job first")
        yield Operator(store, form.who, form.reason)
    except CrawlError as error:
        raise dg.Failure(str(error)) from error


def _clear_demo(instance: dg.DagsterInstance, store: Store) -> None:
    """The instance is in use, so it stays. It only forgets that the demo's partitions were materialized."""
    lease = leases.take_unless_held(store, leases.CRAWL)
    if lease is None:
        raise CrawlError(f"a round of the demo is running on {store.blobs.location}: let it end, and launch this again")
    with lease:
        instance.wipe_assets([asset.key for asset in (*fetch_assets(renders=True), *MERGE_ASSETS)])
        erase(store)


def _job(name: str, op: dg.OpDefinition, tags: dict[str, str] | None = None) -> dg.JobDefinition:
    """A job of one op, whose run config is the op's form and nothing else."""
    form = op.config_schema.as_field()

    def as_run_config(filled: object) -> dict[str, object]:
        return {"ops": {op.name: {"config": filled}}}

    @dg.job(
        name=name,
        description=op.description,
        config=dg.ConfigMapping(as_run_config, form) if op.has_config_field else {},
        tags=tags,
        executor_def=dg.in_process_executor,
    )
    def job() -> None:
        op()

    return job


compact = _job("compact", merge_files)
OPERATOR_JOBS = [
    _job("seed", post_seed, _AHEAD_OF_ROUNDS),
    _job("recrawl", post_recrawl, _AHEAD_OF_ROUNDS),
    _job("block", post_block, _AHEAD_OF_ROUNDS),
    _job("unblock", post_unblock, _AHEAD_OF_ROUNDS),
    _job("throttle", post_throttle, _AHEAD_OF_ROUNDS),
    _job("pause", post_pause, _AHEAD_OF_ROUNDS),
    _job("resume", post_resume, _AHEAD_OF_ROUNDS),
    _job("reprocess", derive_again),
    compact,
]
