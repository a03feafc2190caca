"""One crawl of a simulated web, by roundcrawl or by Scrapy: what it cost, what it fetched and what it got wrong."""

import os
import shutil
import statistics
import sys
import tempfile
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from tests.simweb.crawler import Crawler, timed, write_host_table
from tests.simweb.judge import faults, politeness_limit
from tests.simweb.server import serving

LIMIT_SECONDS = 3600


@dataclass(frozen=True)
class Trial:
    pages: frozenset[tuple[str, str]]
    pages_per_cpu_second: float
    wall_over_limit: float
    faults: list[str]


def run_roundcrawl(web, extractor, watching=None):
    """`watching` is a context manager that is held for the crawl alone."""

    def crawl(crawler):
        with watching or nullcontext():
            return crawler.crawl(limit=LIMIT_SECONDS)

    return _trial(web, extractor, crawl, Crawler.documents)


def time_scrapy(web, crawler, extractor, *flags):
    """Scrapy with the seeds and settings of `crawler`."""
    options = {
        "seeds": crawler.seeds,
        "hosts": write_host_table(web, crawler.folder),
        "output": crawler.folder / "scrapy.parquet",
        "delay": web.delay,
        "timeout": crawler.settings["timeout_seconds"],
        "extractor": extractor,
    }
    command = [sys.executable, str(Path(__file__).with_name("scrapy_peer.py")), *flags]
    return timed(command + [f"--{name}={value}" for name, value in options.items()], crawler.log, LIMIT_SECONDS)


def run_scrapy(web, extractor):
    def documents(crawler):
        rows = pq.read_table(crawler.folder / "scrapy.parquet", columns=["url", "text"]).to_pylist()
        return {row["url"]: row["text"] or "" for row in rows}

    return _trial(web, extractor, lambda crawler: time_scrapy(web, crawler, extractor), documents)


def spread(values):
    """The median, with the least and the greatest."""
    digits = 0 if min(values) >= 100 else 1 if min(values) >= 10 else 2
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def report(checks):
    """Print which of these (what is expected, whether it holds) fail, and give the exit status."""
    failed = [f"FAILED: {expected}" for expected, holds in checks if not holds]
    print(*(failed or ["Every check holds."]), sep="\n")
    return bool(failed)


def _trial(web, extractor, crawl, documents):
    os.environ.update(DAGSTER_DISABLE_TELEMETRY="1", AWS_EC2_METADATA_DISABLED="true")
    os.environ.pop("DAGSTER_HOME", None)
    folder = Path(tempfile.mkdtemp(prefix="roundcrawl-bench-"))
    with serving(web):
        crawler = Crawler(web, folder, extractor=extractor)
        cost = crawl(crawler)
    if cost.code:
        sys.exit(f"the crawl ended with status {cost.code}: see {crawler.log}")
    found = [f"{case}: {problems[0]}" for case, problems in faults(web, documents(crawler)).items() if problems]
    shutil.rmtree(folder)
    pages = frozenset(
        (seen.host, seen.target) for seen in web.log if seen.status == 200 and seen.target != "/robots.txt"
    )
    return Trial(pages, len(pages) / cost.cpu, cost.wall / politeness_limit(web), found)
