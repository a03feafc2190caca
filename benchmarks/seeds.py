"""What a long list of seeds costs, from the file to the first batch: python -m benchmarks.seeds

Each seed is a domain of its own, which is the costliest kind of list. Exits 1 if a step takes more than 1.5 GB.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.support.memory import PeakMemory
from benchmarks.support.trials import LIMIT_SECONDS, report
from tests.simweb.crawler import Crawler, timed
from tests.simweb.model import Web
from tests.simweb.server import serving

MOST_MEGABYTES = 1500


def write_list(path, count):
    """As the lists of top sites are, in no alphabetical order."""
    with path.open("w") as file:
        file.write("rank,domain\n")
        file.writelines(f"{rank},site-{rank * 0x9E3779B1 % 2**32:08x}.example\n" for rank in range(1, count + 1))


def measured(crawler, name, *words):
    with (memory := PeakMemory()):
        cost = timed(crawler.command(*words), crawler.log, LIMIT_SECONDS)
    if cost.code:
        sys.exit(f"{name} ended with status {cost.code}: {crawler.log.read_text()[-2000:]}")
    print(f"{name}: {cost.cpu:.0f} CPU s, peak summed PSS {memory.megabytes:.0f} MB", flush=True)
    return f"{name} stays within {MOST_MEGABYTES} MB", memory.megabytes <= MOST_MEGABYTES


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10_000_000)
    count = parser.parse_args().seeds
    os.environ.update(DAGSTER_DISABLE_TELEMETRY="1", AWS_EC2_METADATA_DISABLED="true")
    os.environ.pop("DAGSTER_HOME", None)
    web = Web(delay=0, settings={"scope": "host", "round_seconds": 5})  # whose DNS knows none of the names
    with tempfile.TemporaryDirectory(prefix="roundcrawl-seeds-") as folder, serving(web):
        crawler = Crawler(web, Path(folder))
        write_list(crawler.seeds, count)
        checks = [measured(crawler, "the command `seed`", "seed", "--seeds", str(crawler.seeds))]
        crawler.run("pause")
        checks.append(measured(crawler, "the rounds that take them in", "crawl"))
        (found,) = crawler.sql("SELECT count(*) AS urls, (SELECT count(*) FROM rounds) AS rounds FROM urls")
        print(f"{found['urls']:,} known URLs after {found['rounds']} rounds")
        checks.append(("every seed is a known URL", found["urls"] == count))
        crawler.run("resume")
        checks.append(measured(crawler, "the first round that fetches", "crawl", "--max-rounds", "1"))
    return report(checks)


if __name__ == "__main__":
    sys.exit(main())
