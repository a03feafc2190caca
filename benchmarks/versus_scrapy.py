"""roundcrawl and Scrapy side by side on the same simulated webs: python -m benchmarks.versus_scrapy

CPU time is that of the whole process tree, and wall time includes start-up. Exits 1 if the two fetched different
pages, or if roundcrawl failed one of a web's cases.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from benchmarks.support.trials import run_roundcrawl, run_scrapy, spread
from tests.simweb.webs.load import broad, deep, skewed

MEASURES = {"pages_per_cpu_second": "pages a CPU second", "wall_over_limit": "wall time over the politeness limit"}


@dataclass(frozen=True)
class Contest:
    web: Callable
    extractor: str
    measure: str


CONTESTS = {
    "broad-fast": Contest(broad, "fast", "pages_per_cpu_second"),
    "broad-trafilatura": Contest(broad, "trafilatura", "pages_per_cpu_second"),
    "skewed": Contest(skewed, "trafilatura", "wall_over_limit"),
    "deep": Contest(deep, "trafilatura", "wall_over_limit"),
}


def compare(name, contest, runs):
    """A row of the table, and what went wrong."""
    figure, pairs, failures = attrgetter(contest.measure), [], []
    for run in range(1, runs + 1):
        # In turns, so that a change in the machine's load falls on both.
        ours, theirs = (crawl(contest.web(), contest.extractor) for crawl in (run_roundcrawl, run_scrapy))
        pairs.append((figure(ours), figure(theirs)))
        print(f"{name}, run {run}: roundcrawl {figure(ours):.2f}, Scrapy {figure(theirs):.2f}", file=sys.stderr)
        for fault in theirs.faults:
            print(f"  Scrapy failed a case, {fault}", file=sys.stderr)
        failures += [f"{name}: {fault}" for fault in ours.faults]
        if differing := ours.pages ^ theirs.pages:
            failures.append(f"{name}: only one side fetched {len(differing)} pages, such as {''.join(min(differing))}")
    columns = [*zip(*pairs, strict=True), [our / their for our, their in pairs]]
    return " | ".join([name, MEASURES[contest.measure], *map(spread, columns)]), failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=CONTESTS, action="append", help="may be repeated")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")

    results = [compare(name, CONTESTS[name], args.runs) for name in args.only or CONTESTS]
    print(f"Median of {args.runs} (least to greatest)\n")
    print("| Web | Measure | roundcrawl | Scrapy | roundcrawl / Scrapy |\n|---|---|---|---|---|")
    for row, _ in results:
        print(f"| {row} |")
    failures = [failure for _, found in results for failure in found]
    print("", *(failures or ["Both fetched the same pages, and roundcrawl held every case."]), sep="\n")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
