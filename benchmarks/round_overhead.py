"""What a round costs beside its fetching, by the number of shards: python -m benchmarks.round_overhead

Every shard has work in every round, so each writes all its files. The rounds run as the command runs them.
Exits 1 if a check fails.
"""

import os
import statistics
import sys
import tempfile
import time
from itertools import pairwise

from benchmarks.support.trials import report, spread
from crawl_cli.main import collect_garbage_rarely
from roundcrawl.rounds.runner import Runner
from tests.simweb.model import Web
from tests.simweb.pages import publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.sharding import shard_of

SHARD_COUNTS = (4, 16, 64)
ROUNDS = 5
MOST_ADDED_SECONDS = 0.4


def seconds_a_round(shards):
    from crawl_assets.in_process.instance import instance_of
    from tests.support.recording import run_round

    collect_garbage_rarely()
    web, owners = Web(delay=0), {}
    while len(owners) < shards:
        site = web.site("one host a shard")
        owners.setdefault(shard_of(site.host, shards), site)
    with serving(web), tempfile.TemporaryDirectory() as folder:
        crawl, times = Crawl(web, folder, shards=shards), []
        crawl.store.create()
        with Runner(crawl.store) as runner, instance_of(crawl.store) as instance:
            for number in range(1 + ROUNDS):
                for site in owners.values():
                    publish(site, f"/{number}", [f"/{number}"])
                crawl.seed(*(site.url(f"/{number}") for site in owners.values()))
                started_at = time.monotonic()
                run_round(instance, runner)
                times.append(time.monotonic() - started_at)
        assert len(crawl.documents()) == shards * (1 + ROUNDS)
    return times[1:]  # the first loads libraries and starts workers


def main():
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    os.environ.pop("DAGSTER_HOME", None)
    medians = {}
    for shards in SHARD_COUNTS:
        times = seconds_a_round(shards)
        medians[shards] = statistics.median(times)
        print(f"{shards} shards: {spread(times)} s a round, {medians[shards] / shards:.3f} s a shard", flush=True)
    return report(checks(medians))


def checks(medians):
    for fewer, more in pairwise(SHARD_COUNTS):
        added = (medians[more] - medians[fewer]) / (more - fewer)
        print(f"from {fewer} to {more}: {added:.3f} s for each added shard")
        yield f"each shard from {fewer} to {more} adds {MOST_ADDED_SECONDS} s at most", added <= MOST_ADDED_SECONDS
    yield "a shard costs no more at 64 than at 16", medians[64] / 64 <= medians[16] / 16


if __name__ == "__main__":
    sys.exit(main())
