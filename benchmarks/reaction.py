"""How soon a block is in force, and how soon a verified ping is fetched.

python -m benchmarks.reaction [--repeats N] [--only watch|daemon]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from benchmarks.support.trials import spread
from tests.simweb.model import Web
from tests.simweb.pages import publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.daemon import serving_ui
from tests.support.pinging import busy_site, ping, pinging_site
from tests.support.programs import free_port, running, wait_until

DELAY_SECONDS = 1  # the default
QUIET_SECONDS = 8  # with no request for this long, a block is in force


def under_watch(folder, repeats):
    web, port = Web(delay=DELAY_SECONDS), free_port()
    news = pinging_site(web)
    busy = [busy_site(web, f"busy{number}.example") for number in range(repeats + 3)]
    blocks, pings = [], []
    with serving(web):
        crawl = Crawl(web, folder, scope="host").seed()
        with (
            running(crawl.command("crawl", "--watch"), folder / "crawl.log"),
            running(crawl.command("pings", "--port", port), folder / "pings.log", port=port),
        ):
            wait_until(lambda: all(len(web.seen(site)) > 3 for site in busy), "the batch", timeout=300)
            for number in range(repeats):
                blocks.append(block_seconds(crawl, busy[number]))
                pings.append(ping_seconds(web, news, port, number))
    print(f"crawl --watch, from starting `block` to the host's last request: {spread(blocks)} s")
    print(f"crawl --watch, from a ping to its fetch: {spread(pings)} s")


def under_the_daemon(folder, repeats):
    web, port = Web(delay=DELAY_SECONDS), free_port()
    news, pings = pinging_site(web), []
    with serving(web):
        crawl = Crawl(web, folder, scope="host").seed()
        crawl.run()
        with (
            serving_ui(crawl) as ui,
            running(crawl.command("pings", "--port", port), folder / "pings.log", port=port),
            ui.sensor_on("ping_sensor"),
        ):
            for number in range(repeats):
                pings.append(ping_seconds(web, news, port, number))
                ui.wait_for_runs_to_end()
    print(f"the daemon with ping_sensor alone, from a ping to its fetch: {spread(pings)} s")


def block_seconds(crawl, site):
    asked_at = time.monotonic()
    crawl.cli("block", site.host, "--reason", "a benchmark")

    def last_request_at():
        return max(asked_at, crawl.web.seen(site)[-1].start)

    wait_until(lambda: time.monotonic() > last_request_at() + QUIET_SECONDS, "the block", timeout=300)
    return last_request_at() - asked_at


def ping_seconds(web, site, port, number):
    target = f"/pinged-{number}"
    publish(site, target)
    asked_at = time.monotonic()
    if (status := ping(port, site.url(target))) not in (200, 202):
        raise SystemExit(f"the receiver answered {status}")
    seen = wait_until(lambda: [each for each in web.seen(site) if each.target == target], "the fetch", timeout=400)
    return seen[0].start - asked_at


def main():
    trials = {"watch": under_watch, "daemon": under_the_daemon}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=trials)
    args = parser.parse_args()
    os.environ.update(DAGSTER_DISABLE_TELEMETRY="1", AWS_EC2_METADATA_DISABLED="true")
    os.environ.pop("DAGSTER_HOME", None)
    for name in [args.only] if args.only else trials:
        with tempfile.TemporaryDirectory(prefix="roundcrawl-bench-") as folder:
            trials[name](Path(folder), args.repeats)


if __name__ == "__main__":
    main()
