"""What a ping every second costs a broad crawl: python -m benchmarks.ping_stream [--seconds N]

Every other ping is for a page that the crawl has just fetched and that has changed since, and the rest are for new
pages. Exits 1 if a check fails.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.support.trials import report
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, home, publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.pinging import KEY, ping
from tests.support.programs import free_port, running, wait_until

HOSTS = 60
DELAY_SECONDS = 1  # the default


def trial(folder, seconds, pinging):
    """Pages a second, pages a CPU second of the crawl's main process, and how long each ping waited for its fetch."""
    web, port, asked_at = Web(delay=DELAY_SECONDS), free_port(), {}
    sites = [web.site("broad", name=f"site{n}.test") for n in range(HOSTS)]
    for site in sites:
        home(site, [f"/story-{n}" for n in range(2 * seconds)])
        site.pages[f"/{KEY}.txt"] = Reply(KEY, type="text/plain")
    with serving(web):
        crawl = Crawl(web, folder, scope="host").seed()
        with (
            running(crawl.command("crawl", "--watch"), folder / "crawl.log") as process,
            running(crawl.command("pings", "--port", port), folder / "pings.log", port=port),
        ):
            wait_until(lambda: len(web.log) > 5 * HOSTS, "the batch", timeout=300)
            start, cpu = time.monotonic(), -sum(psutil.Process(process.pid).cpu_times()[:2])
            for n in range(seconds):
                site, target = sites[n % HOSTS], f"/pinged-{n}" if n % 2 else "/story-0"
                if pinging:
                    publish(site, target)
                    site.pages[target] = Reply(article(f"{site.host}{target}, edition {n}"))
                    asked_at[site.host, target, n] = time.monotonic()
                    if (status := ping(port, site.url(target))) not in (200, 202):
                        sys.exit(f"the receiver answered {status}")
                time.sleep(max(0, start + n + 1 - time.monotonic()))
            end, cpu = time.monotonic(), cpu + sum(psutil.Process(process.pid).cpu_times()[:2])

            def waits():
                return [
                    min((r.start - at for r in web.log if (r.host, r.target) == key[:2] and r.start > at), default=0)
                    for key, at in asked_at.items()
                ]

            wait_until(lambda: all(waits()), "the last pinged page", timeout=120)
    pages = sum(start <= seen.start < end and seen.status == 200 and ".txt" not in seen.target for seen in web.log)
    return pages / (end - start), pages / cpu, waits()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=130)
    seconds = parser.parse_args().seconds
    os.environ.update(DAGSTER_DISABLE_TELEMETRY="1", AWS_EC2_METADATA_DISABLED="true")
    os.environ.pop("DAGSTER_HOME", None)
    results = []
    for pinging in (False, True):
        with tempfile.TemporaryDirectory(prefix="roundcrawl-bench-") as folder:
            results.append(trial(Path(folder), seconds, pinging))
    (rate, cpu_rate, _), (pinged_rate, pinged_cpu_rate, waits) = results
    print(f"Pages a second: {rate:.1f} alone, {pinged_rate:.1f} with pings ({pinged_rate / rate - 1:+.1%})")
    print(f"Pages a CPU second of the main process: {cpu_rate:.0f} alone, {pinged_cpu_rate:.0f} with pings")
    print(f"From a ping to its fetch: {statistics.median(waits):.1f} s at the median, {max(waits):.1f} s at most")
    return report([("pings cost under 10%", pinged_rate > 0.9 * rate), ("a ping waits under 30 s", max(waits) < 30)])


if __name__ == "__main__":
    sys.exit(main())
