"""A shard's store requests in a fleet's round with many links, by the shard count: python -m benchmarks.exchange

Four shards crawl and merge for real, each as a worker of its own would, without Dagster. Each other shard sends a copy
of one's links, and made-up posts. Every run of match_round is real. The commit is left out. The store is a folder that
is read with the ranged requests of S3, and requests are counted where they would be sent.
"""

import argparse
import itertools
import random
import sys
import tempfile
import time
import uuid
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from unittest import mock
from urllib.parse import quote

from benchmarks.support.trials import report
from roundcrawl.corpus.copies.drafts import post_drafts
from roundcrawl.fetch.address_slots import address_slots
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.next_step import next_step
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.backends.local import LocalBlobs
from roundcrawl.store.backends.s3_bucket import Download
from roundcrawl.store.backends.s3_duckdb import StoreFileSystem
from roundcrawl.store.backends.s3_file import open_ranged, read_tail
from roundcrawl.store.database import database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import DISCOVERIES
from roundcrawl.store.store import Store
from tests.simweb.model import Web
from tests.simweb.pages import publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.drafted_rounds import match_as, match_by_shard, page
from tests.support.small_webs import names_in_shards

REAL_SHARDS = range(4)
PAGES, ONE_COPY_IN, DOMAINS = 100, 10, 3_000
MOST_RATIO = 1.2
_BY_THE_CLOCK = ("/progress/", "rounds/loans/", "inbox/")  # left out: their count depends on how long a batch takes
_REQUESTS = ("read", "write", "create", "upload", "list", "delete", "try_lease", "is_leased")


class CountedBlobs:
    """The blobs of one process. It also stands for the bucket behind the readers of `S3Blobs`."""

    def __init__(self, location):
        self._blobs, self._serial = LocalBlobs(Path(location)), itertools.count()
        self._files = StoreFileSystem(f"counted-{uuid.uuid4().hex}", self)

    def __getattr__(self, name):
        def counted(key, *rest):
            if not any(folder in str(key) for folder in _BY_THE_CLOCK):
                next(self._serial)
            return getattr(self._blobs, name)(key, *rest)

        return counted if name in _REQUESTS else getattr(self._blobs, name)

    def requests(self):
        return next(self._serial)

    def open(self, key):
        return open_ranged(self, key, read_tail(self, key))

    def uri(self, key):
        return f"{self._files.protocol}://{quote(key)}"

    def attach(self, connection):
        if not connection.filesystem_is_registered(self._files.protocol):
            connection.register_filesystem(self._files)

    def get_tail(self, key, size):
        data = self.read(key)
        return Download(data[-size:], len(data), "", 0)

    def get(self, key, **options):
        first, last = map(int, options["Range"].removeprefix("bytes=").split("-"))
        next(self._serial)
        with self._blobs.open(key) as file:
            file.seek(first)
            return Download(file.read(last + 1 - first), 0, "", 0)


def seed_sites(web, shards, links):
    rng, names = random.Random(0), names_in_shards(REAL_SHARDS, shards)
    sites = [web.site("links to other shards", name=name) for name in names]
    for site, number in itertools.product(sites, range(PAGES)):
        targets = [f"http://far{rng.randrange(DOMAINS)}.test/{rng.randbytes(12).hex()}" for _ in range(links)]
        publish(site, f"/{number}", targets)
    for (site, other), number in itertools.product(itertools.pairwise(sites), range(0, PAGES, ONE_COPY_IN)):
        site.pages[f"/{number + 1}"] = other.pages[f"/{number}"]
    return sites


def make_up_others(store):
    """Take all other shards through extracted_links, and return the bytes of links that the round sends."""
    round_, rng = OpenRound(store, store.head()), random.Random(0)
    [links] = round_.files(Stage.LINKS, DISCOVERIES, [0])
    data, hosts = store.blobs.read(links.key), names_in_shards(round_.shards, len(round_.shards))
    with database(store) as db:
        for shard in round_.shards[len(REAL_SHARDS) :]:
            copy = links.model_copy(update={"key": f"data/discoveries/{0:08}-{uuid.uuid4().hex}.parquet"})
            store.blobs.write(copy.key, data)
            pages = (page(f"http://{hosts[shard]}/{number}", rng.randbytes(256), 0) for number in range(PAGES))
            files = [copy, *post_drafts(db, round_, {}, {each.url_id: each for each in pages}, {}, set())]
            for stage in (Stage.FRONTIER, Stage.FETCH, Stage.LINKS):
                round_.publish(stage, files if stage is Stage.LINKS else [], {shard: {"rows": 0}}, time.time())
    return len(data) * len(round_.shards)


def all_slots(round_, shards):
    """The workers take turns here, so each may use all time slots of the address that their sites share."""
    address_slots(round_, shards)
    return address_slots(round_, round_.shards)


def measure(shards, links):
    """Return the requests for each shard."""
    web, requests, seconds = Web(delay=0), Counter(), Counter()
    sites = seed_sites(web, shards, links)

    @contextmanager
    def process(step, shared_by):
        blobs, started = CountedBlobs(crawl.location), time.process_time()
        yield Store(blobs, crawl.store.settings)
        requests[step] += blobs.requests() / shared_by
        seconds[step] = max(seconds[step], time.process_time() - started)

    def run_real_shards(job, stages):
        for shard in REAL_SHARDS:
            with process(job, len(REAL_SHARDS)) as store, Runner(store) as runner:
                for stage in stages:
                    runner.run(stage, 0, [shard])

    def match(store, shard):
        with process(next_step(store, time.time()).step, shards) as own:
            match_as(own, shard)

    with serving(web), tempfile.TemporaryDirectory() as folder:
        crawl = Crawl(web, folder, shards=shards, shards_per_run=1, ip_requests_per_second=100_000)
        open_round(crawl.seed(*(site.url(f"/{number}") for site in sites for number in range(PAGES))).store)
        with mock.patch("roundcrawl.fetch.inputs.address_slots", all_slots):
            run_real_shards("fetch_round", list(Stage)[:3])
        megabytes = make_up_others(crawl.store) / 2**20
        match_by_shard(crawl.store, match)
        with mock.patch("roundcrawl.rounds.runner.commit_round"):
            run_real_shards("merge_round", list(Stage)[3:])
    print(f"{shards} shards, {megabytes:.0f} MB of links: {requests.total():.1f} requests for each shard")
    for step, count in requests.items():
        print(f"  {step}: {count:.1f}, and at most {seconds[step]:.1f} CPU s a run")
    return requests.total()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=int, default=256)
    parser.add_argument("--links", type=int, default=200, help="on each page")
    args = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    few, many = (measure(shards, args.links) for shards in (len(REAL_SHARDS), args.shards))
    print(f"requests for each shard: {many / few:.2f} times")
    return report([(f"a shard sends at most {MOST_RATIO} times the requests", many <= MOST_RATIO * few)])


if __name__ == "__main__":
    sys.exit(main())
