"""Puts the parts of a batch together, and runs them on one event loop."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from functools import partial

import uvloop

from roundcrawl.extract.parsing import PageParser
from roundcrawl.fetch.checkpoints import Checkpoints
from roundcrawl.fetch.ending.links import LinkWatch
from roundcrawl.fetch.ending.rules import BatchDeadline
from roundcrawl.fetch.following import LinkFollower
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.hosts import Hosts
from roundcrawl.fetch.inbox import BatchInbox
from roundcrawl.fetch.inputs import BatchInputs, read_unchosen_host
from roundcrawl.fetch.loans import Borrower, Lender, latest_record
from roundcrawl.fetch.login.logins import Logins
from roundcrawl.fetch.loop import FetchLoop
from roundcrawl.fetch.network import open_gate
from roundcrawl.fetch.pings.check import PingCheck
from roundcrawl.fetch.pings.intake import PingIntake
from roundcrawl.fetch.progress import Progress
from roundcrawl.fetch.rendering.cache import ResourceCache
from roundcrawl.fetch.rendering.loading import ResourceLoader
from roundcrawl.fetch.rendering.renderer import Renderer
from roundcrawl.fetch.reporting import ProgressReporter
from roundcrawl.fetch.results import BatchResults, Rows
from roundcrawl.fetch.sending.limiter import RequestLimiter
from roundcrawl.fetch.visit.asking import Requester
from roundcrawl.fetch.visit.cookie_detour import CookieDetour
from roundcrawl.fetch.visit.extracting import BodyParser
from roundcrawl.fetch.visit.judging import ResponseClassifier
from roundcrawl.fetch.visit.rendering import RenderStep
from roundcrawl.fetch.visit.saving import ResultWriter
from roundcrawl.fetch.visit.slow_files import SlowFiles
from roundcrawl.fetch.visit.steps import Visits
from roundcrawl.policy.outcomes import Revisits
from roundcrawl.policy.recrawl import starting_price
from roundcrawl.policy.scheduler import Scheduler
from roundcrawl.render.browser import Browser
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.rounds import OpenRound


def run_batch(
    round_: OpenRound, inputs: BatchInputs, checkpoints: Checkpoints, parser: PageParser, progress: Progress
) -> Rows:
    """Run a batch to its end, and return the rows that no checkpoint has saved.

    It runs on its own thread. A signal, or Dagster ending the run, raises in the main one, so no visit is cut in two.
    """
    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(lambda: uvloop.run(_fetch(round_, inputs, checkpoints, parser, progress)))
        try:
            return future.result()
        finally:
            if not future.done():
                progress.stop.set()


async def _fetch(
    round_: OpenRound, inputs: BatchInputs, checkpoints: Checkpoints, parser: PageParser, progress: Progress
) -> Rows:
    settings = round_.store.settings
    scheduler = Scheduler(settings.ip_requests_per_second, inputs.slots)
    for address, contacted_at in inputs.contacted_at.items():
        scheduler.remember(address, contacted_at)
    results = BatchResults(progress, checkpoints.urls.values())
    for url in inputs.excluded:
        results.add_url(url)
    limiter = RequestLimiter(settings, scheduler, controls_in_force(round_.store), results, checkpoints.has_leases)
    follower = LinkFollower(inputs.admission, results, inputs.known_ids)
    hosts = {host.name: host for host in inputs.hosts}
    reporter = ProgressReporter(round_, inputs.shards, hosts.values(), limiter, results, progress)
    states = Hosts(
        inputs.hosts,
        partial(read_unchosen_host, round_, checkpoints),
        lambda name: HostState(latest_record(round_.store, name), settings, is_borrowed=True),
        round_.sharding.suffixes.domain_of,
    )
    borrower = Borrower(round_.store, limiter, inputs.shards)
    price = round_.head.revisit_price or starting_price(settings.revisit_days)
    revisits = Revisits(inputs.admission, price, settings.sitemap_seconds)
    reports = asyncio.create_task(reporter.run())
    try:
        async with (
            open_gate(
                settings,
                limiter,
                results,
                inputs.guard,
                inputs.seeded,
                inputs.credentials,
                states,
                borrower,
                inputs.hosts,
                follower.record_sitemaps,
            ) as gate,
            aclosing(Browser(settings)) as browser,
        ):
            logins = Logins(settings, gate, results, limiter)
            cache = ResourceCache(round_.store, checkpoints.tables, results, round_.number)
            loader = ResourceLoader(gate, logins, cache, lambda name: round_.shard_of(name) in inputs.shards)
            renderer = Renderer(settings, inputs.admission, parser, loader, browser)
            classifier = ResponseClassifier(inputs.admission, revisits, settings.agent)
            visits = Visits(
                inputs.admission,
                Requester(gate, limiter, logins, CookieDetour(gate, inputs.admission), parser),
                BodyParser(parser, results),
                classifier,
                RenderStep(renderer, classifier, results, round_.shard_of, limiter.now),
                ResultWriter(results, follower, progress),
                SlowFiles(results),
                limiter.now,
            )
            for url, answer, fetched_at in checkpoints.unparsed_files():
                if url.host in hosts:
                    visits.parse_file(hosts[url.host], url, answer, fetched_at)
            ending = BatchDeadline(settings, limiter, progress, more_is_due=inputs.more_is_due)
            loop = FetchLoop(
                settings,
                hosts,
                checkpoints.save,
                BatchInbox(round_, inputs.shards, checkpoints.pings),
                Lender(round_, inputs.shards, limiter, states.record_of),
                limiter,
                results,
                visits,
                PingCheck(settings, gate, limiter, results, inputs.admission, inputs.pinged),
                PingIntake(round_, checkpoints, inputs, states, results),
                progress,
                ending,
                LinkWatch(follower, limiter, ending, checkpoints.links_wait),
            )
            return await loop.run()
    finally:
        reporter.close()
        await reports
