"""Whether the 200th small round costs more than the tenth, with upkeep on: python -m benchmarks.long_run

Exits 1 if it takes over 1.5 times as long, or if the number of files keeps growing.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.support.trials import report
from crawl_cli.main import collect_garbage_rarely
from roundcrawl.operate.startup import DAGSTER_FOLDER
from roundcrawl.rounds.next_step import next_step
from roundcrawl.rounds.runner import Runner
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article
from tests.simweb.server import serving
from tests.support.crawling import Crawl

HOSTS = 8
SHARDS = 4
PAGES = 40  # in a round
WINDOW = 11  # rounds in each median, which so spans a merge of deltas
MOST_RATIO = 1.5
MOST_FILE_GROWTH = 1.25  # from the peak in the second quarter of the run to that in the last


@dataclass(frozen=True)
class Sample:
    wall: float
    cpu: float
    pages: int
    live_files: int
    files: int
    dagster_files: int
    dagster_megabytes: float


def endless_web():
    """Each page links to three new ones, to one that is known, and to one on another host."""
    web = Web(delay=0)
    sites = [web.site("endless") for _ in range(HOSTS)]

    def page(site, neighbour, request):
        number = int(request.target.removeprefix("/story/") if request.target != "/" else 0)
        links = [f"/story/{each}" for each in (*range(3 * number + 1, 3 * number + 4), number // 2)]
        return Reply(article(site.host + request.target, [*links, neighbour.url(f"/story/{number}")]))

    for site, neighbour in zip(sites, sites[1:] + sites[:1], strict=True):
        site.pages = {"/robots.txt": Reply(status=404), "/sitemap.xml": Reply(status=404)}
        site.fallback = partial(page, site, neighbour)
    return web


@contextmanager
def dagster_rounds(runner):
    from crawl_assets.in_process.instance import instance_of
    from tests.support.recording import run_round

    collect_garbage_rarely()  # as the command does
    with instance_of(runner.store) as instance:
        yield partial(run_round, instance, runner)


@contextmanager
def engine_rounds(runner):
    yield runner.run_round


def sample(runner, run_round):
    """The CPU is that of this process, which also serves the web. Parsing is done in another."""
    store, progress = runner.store, runner.progress
    progress.pages_left, before = PAGES, progress.pages
    wall, cpu = time.monotonic(), time.process_time()
    next_step(store, time.time())
    run_round()
    wall, cpu = time.monotonic() - wall, time.process_time() - cpu
    folder = Path(store.blobs.location)
    files, history = (
        [path for path in each.rglob("*") if path.is_file()] for each in (folder, folder / DAGSTER_FOLDER)
    )
    megabytes = sum(path.stat().st_size for path in history) / 1e6
    return Sample(
        wall, cpu, progress.pages - before, len(store.head().files), len(files) - len(history), len(history), megabytes
    )


def judge(samples):
    early, late = samples[9 - WINDOW // 2 :][:WINDOW], samples[-WINDOW:]
    for name in ("wall", "cpu"):
        first, last = (median(getattr(each, name) for each in window) for window in (early, late))
        print(f"{name}: {first:.2f} s around round 10, {last:.2f} s in the last {WINDOW} rounds: {last / first:.2f}x")
        yield f"the {name} time of a round grows {MOST_RATIO} times at most", last <= MOST_RATIO * first
    quarter = len(samples) // 4
    for name in ("live_files", "files"):
        first, last = (max(getattr(each, name) for each in samples[n * quarter :][:quarter]) for n in (1, 3))
        print(f"{name}: at most {first} in the second quarter, {last} in the last")
        yield f"{name} stops growing", last <= MOST_FILE_GROWTH * first
    yield f"the last rounds still fetch {PAGES} pages", median(each.pages for each in late) >= PAGES


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--grace-seconds", type=float, default=5)
    parser.add_argument("--engine-only", action="store_true", help="without Dagster")
    args = parser.parse_args()
    if args.rounds < 4 * WINDOW:
        parser.error(f"a comparison needs at least {4 * WINDOW} rounds")
    os.environ.update(DAGSTER_DISABLE_TELEMETRY="1", AWS_EC2_METADATA_DISABLED="true")
    os.environ.pop("DAGSTER_HOME", None)
    print(f"{args.rounds} rounds of {PAGES} pages on {SHARDS} shards, with grace_seconds = {args.grace_seconds:g}")
    print("round  wall s   CPU s  pages  files in the commit  files in the store  in dagster/      MB")
    samples = []
    with tempfile.TemporaryDirectory(prefix="roundcrawl-long-") as folder, serving(endless_web()) as web:
        crawl = Crawl(web, folder, shards=SHARDS, batch_urls=PAGES, grace_seconds=args.grace_seconds).seed()
        with Runner(crawl.store) as runner, (engine_rounds if args.engine_only else dagster_rounds)(runner) as run:
            for number in range(1, args.rounds + 1):
                samples.append(last := sample(runner, run))
                if number % 10 == 0:
                    print(
                        f"{number:5}{last.wall:8.2f}{last.cpu:8.2f}{last.pages:7}{last.live_files:21}{last.files:20}"
                        f"{last.dagster_files:13}{last.dagster_megabytes:8.1f}",
                        flush=True,
                    )
    return report(judge(samples))


if __name__ == "__main__":
    sys.exit(main())
