"""What it costs to place the pages that meet across shards: python -m benchmarks.crossing_copies

The pages are made-up entries of the catalog, in pairs of near copies in two shards, and each run of match_round is a
process of its own, without Dagster. A tenth of the pairs meet a stored page too.
"""

import argparse
import multiprocessing
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import psutil

from benchmarks.support.growth_probes import peak_megabytes
from benchmarks.support.trials import report
from roundcrawl.corpus.copies import crossing
from roundcrawl.corpus.copies.catalog import finish_matching
from roundcrawl.rounds.next_step import next_step
from roundcrawl.settings import Settings
from roundcrawl.store.database import database
from roundcrawl.store.rounds import MATCHED, PLACED, OpenRound
from roundcrawl.store.schema import DRAFTS
from roundcrawl.store.store import Store
from tests.support.drafted_rounds import commit_catalog, match_as, match_by_shard, open_drafted, page
from tests.support.small_webs import names_in_shards

MOST_MEGABYTES, MOST_OVER_MEAN = 1500, 2
STORED_ONE_IN = 10
_RESULT = """SELECT count(*), count_if(standing = 'kept'), bit_xor(hash(url, standing, copy_of, similarity))
    FROM drafts WHERE NOT is_stored"""


def pages_of(hosts, pairs, giant, number, shard):
    """The first `giant` pairs all have one text. Round 0 has the stored pages."""
    for side in (0, 1) if number else (2,):
        for pair in range(0, pairs, 1 if number else STORED_ONE_IN):
            if (pair + side * (1 + pair // len(hosts) % (len(hosts) - 1))) % len(hosts) == shard:
                text = max(0, pair - giant + 1)
                signature = bytes([side]) + random.Random(text).randbytes(255)
                yield page(f"http://{hosts[shard]}/stories/{pair}/{side}", signature, number, title=f"Story {text}")


def prepare(location, shards, pairs, giant):
    store, hosts = Store.at(location, Settings(shards=shards)), names_in_shards(range(shards), shards)
    store.create()
    open_drafted(store, partial(pages_of, hosts, pairs, giant, 0))
    commit_catalog(store)
    open_drafted(store, partial(pages_of, hosts, pairs, giant, 1))


def match(location, shard):
    """Return the CPU seconds of one run, without its imports, and its peak memory."""
    started = time.process_time()
    match_as(Store.at(location), shard)
    return time.process_time() - started, peak_megabytes(psutil.Process())


def placed(location, undivided=False):
    """Return the number of placed pages, how many are kept, and a hash of all standings."""
    store = Store.at(location)
    round_ = OpenRound(store, store.head())
    with database(store) as db:
        files = finish_matching(db, round_)
        if undivided:
            meetings = [file for file in files if file.table in ("meetings", "buckets")]
            files = crossing.CrossingPages(db, round_, meetings).place_all()
        return db.rows(_RESULT, drafts=db.all(DRAFTS, files))[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=400_000)
    parser.add_argument("--shards", type=int, default=16)
    parser.add_argument("--giant", type=int, default=40_000, help="so many of the pages have one text")
    parser.add_argument("--undivided", action="store_true", help="also place them all at once, and compare")
    args = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    forking, costs = multiprocessing.get_context("forkserver"), defaultdict(list)
    forking.set_forkserver_preload(["benchmarks.support.growth_probes", "tests.support.drafted_rounds"])
    with tempfile.TemporaryDirectory() as location, ProcessPoolExecutor(1, forking, max_tasks_per_child=1) as workers:

        def run(store, shard):
            costs[next_step(store, time.time()).step].append(workers.submit(match, location, shard).result())

        workers.submit(prepare, location, args.shards, args.pages // 2, args.giant // 2).result()
        match_by_shard(Store.at(location), run)
        for step, runs in costs.items():
            print(f"{step}: " + ", ".join(f"{seconds:.1f} s in {megabytes:.0f} MB" for seconds, megabytes in runs))
        found = workers.submit(placed, location).result()
        alone = [workers.submit(placed, location, undivided=True).result()] if args.undivided else []
    texts = {max(0, pair - args.giant // 2 + 1) for pair in range(args.pages // 2)}
    stored = {max(0, pair - args.giant // 2 + 1) for pair in range(0, args.pages // 2, STORED_ONE_IN)}
    print(f"{found[0]:,} pages were placed, and {found[1]:,} of them kept")
    seconds = [each for each, _ in [*costs[PLACED], costs[MATCHED][-1]]]  # the last to match divides the pages
    over_mean, megabytes = max(seconds) / statistics.mean(seconds), max(mb for runs in costs.values() for _, mb in runs)
    print(f"of the runs that divide and place, the costliest takes {over_mean:.2f} times the mean")
    return report(
        [
            (f"no process takes over {MOST_MEGABYTES} MB", megabytes <= MOST_MEGABYTES),
            (f"none takes over {MOST_OVER_MEAN} times the CPU of the mean", over_mean <= MOST_OVER_MEAN),
            ("each new text has one page that is kept", found[:2] == (args.pages, len(texts - stored))),
            *(("the copies are those that are found undivided", found == each) for each in alone),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
