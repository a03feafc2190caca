"""The second stage, and the only one that sends requests."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.metadata import version

import uvloop

from roundcrawl.errors import CrawlError
from roundcrawl.extract.parsing import Parsing
from roundcrawl.fetch.checkpoints import Checkpoints
from roundcrawl.fetch.following import Following
from roundcrawl.fetch.gate import Gate
from roundcrawl.fetch.inputs import BatchInputs, read_inputs
from roundcrawl.fetch.limiter import RequestLimiter
from roundcrawl.fetch.loop import FetchLoop
from roundcrawl.fetch.ping_check import PingCheck
from roundcrawl.fetch.progress import Progress
from roundcrawl.fetch.results import BatchResults, Rows
from roundcrawl.fetch.sender import Sender
from roundcrawl.fetch.visit.asking import Asking
from roundcrawl.fetch.visit.choosing import Choosing
from roundcrawl.fetch.visit.extracting import Extracting
from roundcrawl.fetch.visit.judging import Judging
from roundcrawl.fetch.visit.saving import Saving
from roundcrawl.fetch.visit.steps import Visits
from roundcrawl.net.exchange import FetcherOptions
from roundcrawl.net.fetchers import Fetchers
from roundcrawl.net.resolver import Resolver
from roundcrawl.policy.outcomes import Revisits
from roundcrawl.policy.recrawl import starting_price
from roundcrawl.policy.scheduler import Scheduler
from roundcrawl.policy.sharding import shard_of
from roundcrawl.settings import Settings
from roundcrawl.store import leases
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound


def fetchers_for(settings: Settings) -> Fetchers:
    user_agent = f"{settings.agent}/{version('roundcrawl')}" + (f" (+{settings.contact})" if settings.contact else "")
    return Fetchers(
        settings.schemes, FetcherOptions(user_agent, settings.ca_file, settings.proxy, settings.max_connections)
    )


def fetch_batch(
    round_: OpenRound, shards: Sequence[int], parsing: Parsing, progress: Progress, *, may_fetch: bool = True
) -> None:
    """All `shards` fetch at once, on one event loop. Without `may_fetch`, their batches end where they stand."""
    store = round_.store
    with ExitStack() as stack:
        held = []
        for shard in sorted(shards):  # in one order everywhere, so that two processes cannot wait for each other
            lease = leases.wait_unless(store, leases.shard_lease(shard), progress.stop.is_set)
            if lease is None:
                raise CrawlError(f"stopped while another process was fetching shard {shard}")
            held.append(stack.enter_context(lease))

        # Whoever held the leases before may have finished the work, or the whole round.
        if store.head().round >= round_.number or not (shards := round_.unfinished(Stage.FETCH, shards)):
            return
        checkpoints = Checkpoints(round_, shards, store.under(*held).check_leases)
        inputs = read_inputs(round_, shards, checkpoints)
        rows = Rows()
        if inputs and may_fetch and not progress.stop.is_set():
            checkpoints.claim({shard_of(host.name, round_.head.shards) for host in inputs.hosts})
            rows = _on_own_thread(lambda: uvloop.run(_fetch(round_, inputs, checkpoints, parsing, progress)), progress)
        for host in inputs.hosts if inputs else ():
            if host.name not in rows.hosts and shard_of(host.name, round_.head.shards) in checkpoints.crashed:
                rows.hosts[host.name] = host.snapshot()  # the wait that follows a crash outlasts this batch
        checkpoints.save(rows, is_final=True)


def _on_own_thread(fetch: Callable[[], Rows], progress: Progress) -> Rows:
    """A signal, or Dagster ending the run, raises in the main thread. Here that cannot tear a visit in two."""
    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(fetch)
        try:
            return future.result()
        finally:
            if not future.done():
                progress.stop.set()


async def _fetch(
    round_: OpenRound, inputs: BatchInputs, checkpoints: Checkpoints, parsing: Parsing, progress: Progress
) -> Rows:
    settings = round_.store.settings
    scheduler = Scheduler(settings.ip_requests_per_second, inputs.slots)
    for address, contacted_at in inputs.contacted_at.items():
        scheduler.remember(address, contacted_at)
    results = BatchResults(checkpoints.urls.values())
    limiter = RequestLimiter(settings, scheduler, controls_in_force(round_.store), results, checkpoints.check_leases)
    following = Following(inputs.admission, results, inputs.known_ids)
    resolver, fetchers = Resolver(settings.dns_servers), fetchers_for(settings)
    sender = Sender(settings, inputs.guard, resolver, fetchers, limiter, results)
    gate = Gate(settings, sender, limiter, following.record_sitemaps)
    price = round_.head.revisit_price or starting_price(settings.revisit_days)
    revisits = Revisits(inputs.admission, price, settings.sitemap_seconds)
    choosing = Choosing(inputs.admission)
    visits = Visits(
        choosing,
        Asking(gate, limiter, inputs.admission, parsing),
        Extracting(parsing, results),
        Judging(choosing, revisits),
        Saving(results, following, parsing, progress),
        limiter.now,
    )
    pings = PingCheck(gate, limiter, results, inputs.admission, inputs.pinged)
    try:
        return await FetchLoop(
            settings, inputs.hosts, checkpoints, limiter, results, following, visits, pings, progress
        ).run()
    finally:
        await fetchers.close()
        await resolver.close()
