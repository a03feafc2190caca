"""What a crawl asks of S3: python -m benchmarks.s3_requests

Counts the requests of small rounds, and follows `crawl --watch` while it idles, through an outage, and into a block.
Exits 1 if a check fails. It needs SeaweedFS.
"""

import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.support.trials import report
from roundcrawl.store import inbox
from roundcrawl.store.store import Store
from tests.simweb.model import Web
from tests.simweb.pages import publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.fault_proxy import proxying
from tests.support.programs import running, wait_until
from tests.support.seaweed import CREDENTIALS, starting_s3, wait_for_s3
from tests.support.small_webs import catalogue, names_in_shards

SHARD_COUNTS = (4, 16)
MINUTE = 60


def rounds(seaweed, proxy, folder):
    totals = []
    for shards in SHARD_COUNTS:
        web = Web(delay=0)
        sites = [web.site("one page a round", name=name) for name in names_in_shards(range(shards), shards)]
        with serving(web):
            crawl = Crawl(web, folder, seaweed.new_location(), shards=shards)
            crawl.store = Store.at(crawl.location, crawl.store.settings, proxy.client())
            for number in range(3):
                for site in sites:
                    publish(site, f"/{number}")
                crawl.seed(*(site.url(f"/{number}") for site in sites))
                proxy.requests.clear()
                crawl.run(rounds=1)
        kinds = Counter("LIST" if "list-type" in request else request.split()[0] for request in proxy.requests)
        totals.append(kinds.total())
        print(f"a round of {shards} shards: {kinds.total()} requests, {dict(kinds)}")
    yield "requests grow no faster than the shards", totals[1] / totals[0] <= SHARD_COUNTS[1] / SHARD_COUNTS[0]


def watching(seaweed, proxy, folder):
    web = Web(delay=0.2)
    first, long = catalogue(web.site("crawled first"), 2), catalogue(web.site("crawled through an outage"), 400)
    with serving(web):
        crawl = Crawl(web, folder, seaweed.new_location(), round_seconds=600).seed(first.url())
        environment = os.environ | {"AWS_ENDPOINT_URL": proxy.endpoint}
        with running(crawl.command("crawl", "--watch"), folder / "watch.log", env=environment) as process:
            wait_until(lambda: not inbox.keys(crawl.store) and not crawl.store.head().plan, interval=1)
            time.sleep(15)
            proxy.requests.clear()
            time.sleep(MINUTE)
            print(f"idle: {len(proxy.requests)} requests in a minute")
            yield "an idle crawl sends at most one request in five seconds", len(proxy.requests) <= MINUTE / 5

            crawl.seed(long.url())
            wait_until(lambda: len(web.log) > 20)
            proxy.is_down = True
            time.sleep(MINUTE)
            proxy.is_down, logged = False, len(web.log)
            wait_until(lambda: len(web.log) > logged + 10 or process.poll() is not None)
            yield "the crawl goes on after an outage of a minute", process.poll() is None

            blocked_at = time.monotonic()
            crawl.operator.block(long.host)
            wait_until(lambda: not inbox.keys(crawl.store), interval=1)
            print(f"the last request came {web.log[-1].start - blocked_at:.1f} s after a block")
            yield "a block is obeyed within five seconds", web.log[-1].start - blocked_at < 5
    yield "every request is in fetches", crawl.sql("SELECT count(*) FROM fetches") == [(len(web.log),)]


def main():
    os.environ.update(CREDENTIALS, AWS_EC2_METADATA_DISABLED="true", DAGSTER_DISABLE_TELEMETRY="1")
    os.environ.pop("DAGSTER_HOME", None)
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as name, starting_s3(folder := Path(name)):
        seaweed = wait_for_s3(folder)
        os.environ["AWS_ENDPOINT_URL"] = seaweed.endpoint
        with proxying(seaweed.endpoint) as proxy:
            return report([*rounds(seaweed, proxy, folder), *watching(seaweed, proxy, folder)])


if __name__ == "__main__":
    sys.exit(main())
