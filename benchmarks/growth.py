"""What a round costs on stores of 10 and 100 million known URLs: python -m benchmarks.growth

Exits 1 if a check fails. It needs Linux and 35 GB of disk. With --urls it takes other sizes.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks.support.grown_store import build
from benchmarks.support.grown_web import GrownWeb
from benchmarks.support.growth_probes import LINKS, PAGES
from benchmarks.support.trials import report, spread
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.ports import free_port

SIZES = (10_000_000, 100_000_000)
RUNS = 3
MOST_CPU_SECONDS = 20
MOST_RATIO = 1.5
MOST_MEGABYTES = 1500
LEAST_LOOKUPS = {0: 500_000, 0.05: 220_000}  # by the share of links that change a known URL
SHARDS = 4
SETTINGS = {"shards": SHARDS, "batch_urls": PAGES // SHARDS, "round_seconds": 3600, "linger_seconds": 3600}
COMMANDS = {
    "count of documents": [["sql", "select count(*) from documents"]],
    "documents by host": [
        [
            "sql",
            "select host, count(*) n, max(last_checked_at), max(title) from documents group by 1 order by n limit 3",
        ]
    ],
    "recrawl --all": [["pause"], ["recrawl", "--all"], ["crawl", "--max-rounds", "1"]],
    "change of scope": [["pause"], ["crawl", "--max-rounds", "1", "--set", "scope=host"]],
    "compact": [["compact"]],
    "reshard": [["reshard", str(SHARDS + 1)]],
}


class Grown:
    """A store that is built once in `folder`, and worked on in copies."""

    def __init__(self, folder, urls):
        self.urls = urls
        self._folder = folder / str(urls)
        built = self._folder / "port"  # which every URL in the store names
        grown = GrownWeb(urls, int(built.read_text()) if built.exists() else free_port())
        self.web = grown.simulated()
        if not built.exists():
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder.mkdir(parents=True)
            build(Crawl(self.web, self._folder, **SETTINGS).store, grown)
            built.write_text(str(grown.port))

    @contextmanager
    def copy(self):
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            crawl = Crawl(self.web, folder, **SETTINGS)
            for name in ("data", "commits", "lists"):  # whose files never change
                shutil.copytree(self._folder / "store" / name, Path(crawl.location) / name, copy_function=os.link)
            yield crawl


def probe(name, crawl, *words):
    command = [
        sys.executable,
        "-m",
        "benchmarks.support.growth_probes",
        name,
        crawl.location,
        str(crawl.config),
        *words,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    figures = {"status": done.returncode} if done.returncode else json.loads(done.stdout.splitlines()[-1])
    if figures.get("status"):
        sys.exit(f"{name} {' '.join(words)} failed: {done.stderr}")
    return figures


def rounds(stores):
    """The sizes take turns, so that a change in the machine's speed falls on both."""
    costs, turns = [], [list(map(_one_round, stores)) for _ in range(RUNS)]
    for grown, runs in zip(stores, zip(*turns, strict=True), strict=True):
        cost = _median(runs)
        costs.append(cost["cpu"])
        counts = cost["counts"]
        print(
            f"{grown.urls:,} known URLs: a round of {counts['fetch_batch.pages']:,} pages "
            f"({counts['fetch_batch.parsed']:,} parsed and not held back), with "
            f"{counts['extracted_links.rows']:,} links ({counts['dedup_set.links']:,} distinct, "
            f"{counts['dedup_set.new_urls']:,} new), that writes {counts['dedup_set.rows']:,} URLs "
            f"and updates {counts['dedup_set.updated_urls']:,}\n"
            f"  {spread([run['cpu'] for run in runs])} CPU s outside fetching and parsing, Dagster included: "
            + ", ".join(f"{name} {seconds:.1f}" for name, seconds in cost["parts"].items())
            + f"\n  peak RSS {cost['megabytes']:.0f} MB, and {cost['worker_megabytes']:.0f} MB in a parser"
        )
        yield f"the round fetches {PAGES:,} pages", all(run["counts"]["fetch_batch.pages"] >= PAGES for run in runs)
        yield _memory_check("a round", max(max(run["megabytes"], run["worker_megabytes"]) for run in runs))
    print(f"CPU, larger / smaller: {costs[-1] / costs[0]:.2f}")
    yield f"a round takes at most {MOST_CPU_SECONDS} CPU s on the smaller store", costs[0] <= MOST_CPU_SECONDS
    yield f"a round takes at most {MOST_RATIO} times as much on the larger store", costs[-1] <= MOST_RATIO * costs[0]


def _one_round(grown):
    with grown.copy() as crawl, serving(grown.web):
        return probe("one_round", crawl)


def lookups(stores):
    for raised_share, least in LEAST_LOOKUPS.items():
        yield from _lookups(stores[0], raised_share, least)


def _lookups(grown, raised_share, least):
    runs = []
    for _ in range(RUNS):
        with grown.copy() as crawl:
            probe("address_links", crawl, str(raised_share))
            runs.append(probe("look_up_links", crawl))
    cost = _median(runs)
    links, new, updated = (cost["counts"][f"dedup_set.{name}"] for name in ("links", "new_urls", "updated_urls"))
    print(
        f"dedup_set of {links:,} distinct links ({new / links:.0%} new, {updated / links:.0%} change a known "
        f"URL) against {grown.urls:,}: {spread([links / run['cpu'] for run in runs])} a CPU s, "
        f"peak RSS {cost['megabytes']:.0f} MB"
    )
    yield f"the batch has {LINKS:,} links", links == LINKS
    yield f"{least:,} look-ups a CPU s, {raised_share:.0%} changing a URL", links / cost["cpu"] >= least
    yield _memory_check("dedup_set", max(run["megabytes"] for run in runs))


def commands(stores):
    """Those that go through the whole store. A paused crawl takes in controls and settings, and fetches nothing."""
    for name, steps in COMMANDS.items():
        with stores[0].copy() as crawl:
            cost = [probe("command", crawl, *words) for words in steps][-1]
        print(f"{name} on {stores[0].urls:,} URLs: {cost['cpu']:.0f} CPU s, peak RSS {cost['megabytes']:.0f} MB")
        yield _memory_check(name, cost["megabytes"])


def _median(runs):
    return sorted(runs, key=lambda run: run["cpu"])[len(runs) // 2]


def _memory_check(name, megabytes):
    return f"{name} stays within {MOST_MEGABYTES} MB", megabytes <= MOST_MEGABYTES


def main():
    measures = {each.__name__: each for each in (rounds, lookups, commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=measures)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build the stores there, or use those it has")
    parser.add_argument("--urls", type=int, nargs="+", default=SIZES, metavar="N", help="the sizes, smallest first")
    args = parser.parse_args()
    os.environ.update(DAGSTER_DISABLE_TELEMETRY="1", AWS_EC2_METADATA_DISABLED="true")
    os.environ.pop("DAGSTER_HOME", None)
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory(prefix="roundcrawl-growth-") as scratch:
        stores = [Grown(args.keep or Path(scratch), urls) for urls in args.urls]
        checks = [check for name in ([args.only] if args.only else measures) for check in measures[name](stores)]
    return report(checks)


if __name__ == "__main__":
    sys.exit(main())
