"""What a round costs when each shard has processes of its own, by the number of shards: python -m benchmarks.fleet

Every shard fetches as many pages, which link to other shards, and some of which are copies of other shards' pages.
The store is on S3. Each run of a job is a new process with Dagster's libraries loaded, as a fleet's worker has them.
It needs SeaweedFS.
"""

import argparse
import multiprocessing
import os
import random
import resource
import sys
import tempfile
import time
import warnings
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import dagster as dg

from benchmarks.support.trials import report
from crawl_resources.names import FETCH_JOB, MATCH_JOB, MERGE_JOB, START_JOB
from crawl_resources.partitions import run_tags, shard_tags
from roundcrawl.rounds.next_step import Fetch, Match, Merge, next_step
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.model import Web
from tests.simweb.pages import publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.fault_proxy import proxying
from tests.support.in_process import launch
from tests.support.seaweed import CREDENTIALS, starting_s3, wait_for_s3
from tests.support.small_webs import names_in_shards

EARLIER_ROUNDS = 2
LINKS = 20
ONE_COPY_IN = 10
MOST_RATIO = 1.5
_JOBS = {Fetch: FETCH_JOB, Match: MATCH_JOB, Merge: MERGE_JOB}


def publish_round(sites, number, pages):
    """Return the new URLs. The links go to earlier pages, so that the round finds no more to fetch."""
    rng, targets = random.Random(number), [f"/{number}/{page}" for page in range(pages)]
    for site in sites:
        for target in targets:
            publish(site, target, [rng.choice(sites).url(f"/0/{rng.randrange(pages)}") for _ in range(LINKS)])
    for at, site in enumerate(sites):
        for target in targets[1::ONE_COPY_IN]:
            other = sites[(at + rng.randrange(1, len(sites))) % len(sites)]
            site.pages[target] = other.pages[f"/{rng.randint(0, number)}/{rng.randrange(0, pages, ONE_COPY_IN)}"]
    return [site.url(target) for site in sites for target in targets]


def run_job(crawl, job, tags):
    """In a process of its own. Return its CPU seconds, with those of its parser."""
    warnings.simplefilter("ignore", dg.BetaWarning)
    with dg.DagsterInstance.local_temp(str(crawl.config.parent)) as instance:
        assert launch(
            crawl, instance, job, {"loggers": {"console": {"config": {"log_level": "ERROR"}}}}, tags=tags
        ).success
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in used)


def fleet_round(crawl, workers):
    """The CPU seconds of each run, by job."""
    place, seconds = SimpleNamespace(location=crawl.location, config=crawl.config), defaultdict(list)
    seconds[START_JOB].append(workers.submit(run_job, place, START_JOB, {}).result())
    while job := _JOBS.get(type(step := next_step(crawl.store, time.time()))):
        for shard in step.shards:
            tags = (shard_tags if job == MATCH_JOB else run_tags)(crawl.store.head(), step.round, [shard])
            seconds[job].append(workers.submit(run_job, place, job, tags).result())
    return seconds


def measure(seaweed, proxy, workers, shards, pages):
    web = Web(delay=0)
    sites = [web.site("as many pages as any", name=name) for name in names_in_shards(range(shards), shards)]
    with serving(web), tempfile.TemporaryDirectory() as folder:
        settings = {"extractor": "blocks", "ip_requests_per_second": 100_000, "shards_per_run": 1}
        crawl = Crawl(web, folder, seaweed.new_location(), shards=shards, **settings)
        for number in range(EARLIER_ROUNDS):
            crawl.seed(*publish_round(sites, number, pages)).run()
        crawl.seed(*publish_round(sites, EARLIER_ROUNDS, pages))
        Path(folder, "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
        dg.DagsterInstance.local_temp(folder).dispose()
        proxy.requests.clear()
        seconds = fleet_round(crawl, workers)
        kinds = Counter("LIST" if "list-type" in request else request.split()[0] for request in proxy.requests)
        texts = {reply.body for site in sites for target, reply in site.pages.items() if target[1:2].isdigit()}
        is_right = len(crawl.documents()) == len(texts) and not verify(crawl.store)
    print(f"{shards} shards: {kinds.total():,} requests, {kinds.total() / shards:.0f} a shard, {dict(kinds)}")
    for job, each in seconds.items():
        print(f"  {job}: {min(each):.2f} to {max(each):.2f} CPU s")
    return max(map(max, seconds.values())), kinds.total() / shards, is_right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=int, nargs=2, default=(4, 64))
    parser.add_argument("--pages", type=int, default=100, help="a shard and round")
    args = parser.parse_args()
    os.environ.update(CREDENTIALS, AWS_EC2_METADATA_DISABLED="true", DAGSTER_DISABLE_TELEMETRY="1")
    os.environ.pop("DAGSTER_HOME", None)
    sys.stdout.reconfigure(line_buffering=True)
    forking = multiprocessing.get_context("forkserver")
    forking.set_forkserver_preload(["tests.support.in_process"])
    with tempfile.TemporaryDirectory() as name, starting_s3(Path(name)):
        seaweed = wait_for_s3(Path(name))
        with proxying(seaweed.endpoint) as proxy, ProcessPoolExecutor(1, forking, max_tasks_per_child=1) as workers:
            os.environ["AWS_ENDPOINT_URL"] = proxy.endpoint
            workers.submit(int).result()  # which starts the fork server, so that only runs go through the proxy
            os.environ["AWS_ENDPOINT_URL"] = seaweed.endpoint
            few, many = (measure(seaweed, proxy, workers, shards, args.pages) for shards in args.shards)
    print(f"the busiest process: {many[0] / few[0]:.2f} times; requests a shard: {many[1] / few[1]:.2f} times")
    return report(
        [
            (f"the busiest process costs at most {MOST_RATIO} times as much", many[0] <= MOST_RATIO * few[0]),
            ("requests grow no faster than the shards", many[1] <= few[1]),
            ("each text is one document, and the store verifies", few[2] and many[2]),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
