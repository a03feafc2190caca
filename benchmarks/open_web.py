"""How a crawl bears the open web: python -m benchmarks.open_web [--only NAME] [--scale 0.1]

Each trial runs the command with the default timeout and cap for an address. Exits 1 if a check fails.
"""

import argparse
import gzip
import os
import random
import sys
import tempfile
import time
import zlib
from itertools import pairwise
from pathlib import Path

from benchmarks.support.memory import PeakMemory
from benchmarks.support.trials import report
from tests.simweb.crawler import Crawler, kill
from tests.simweb.model import Reply, Site, Web
from tests.simweb.pages import article, home, prose, publish
from tests.simweb.server import serving
from tests.support.programs import free_port, wait_until

CROWDED_ADDRESS = "127.10.200.1"
SILENT_SECONDS = 40
CHAIN_HOSTS = 12


class Mirrors(dict):
    """Sites, and any subdomain of mirror.test that is asked for. Each has the same text and links to 40 more."""

    def __init__(self, port):
        self.port = port

    def get(self, name):
        if name in self or not name.endswith(".mirror.test"):
            return super().get(name)
        links = [f"http://s{zlib.crc32(f'{name}/{n}'.encode())}.mirror.test:{self.port}/" for n in range(40)]
        return Site("mirror", name, CROWDED_ADDRESS, self.port, pages={"/": Reply(article("mirror", links))})


def crawler_for(web, folder, **settings):
    usual = {"timeout_seconds": 30, "linger_seconds": 30, "ip_requests_per_second": 8, "extractor": "fast"}
    return Crawler(web, Path(tempfile.mkdtemp(dir=folder)), **usual | settings)


def pages_of(web):
    return [seen for seen in web.log if seen.status == 200 and seen.target != "/robots.txt"]


def dead_hosts(folder, scale):
    """A fifth of the names do not exist, 8% refuse connections and 4% are silent. Each page links to ten hosts."""
    web, count, closed_port, fronts = Web(delay=1), int(20_000 * scale), free_port(), []

    def page(request):
        return Reply(article(request.host + request.target, ["/a", *random.Random(request.host).sample(fronts, 10)]))

    for n in range(count):
        chance = 1 if n < 20 else random.Random(n).random()
        fronts.append(f"http://host{n}.test:{closed_port if 0.2 <= chance < 0.28 else web.port}/")
        if chance >= 0.2:
            site = web.site("", name=f"host{n}.test", ip=f"127.10.{n % 1000 // 250}.{n % 250 + 1}", seeded=n < 20)
            site.latency, site.pages = SILENT_SECONDS if 0.28 <= chance < 0.32 else 0.1, {"/": page, "/a": page}
    with serving(web):
        cost = crawler_for(web, folder, min_delay_seconds=0.5).crawl(limit=3600)
    starts = sorted(seen.start for seen in pages_of(web))
    gap = max(after - before for before, after in pairwise(starts))
    print(
        f"{count:,} hosts, a third dead: {len(starts):,} pages in {starts[-1] - starts[0]:.0f} s, at most {gap:.1f} s "
        f"without one; the crawl ended after {cost.wall:.0f} s and {cost.cpu:.0f} CPU s"
    )
    return [("the crawl of dead hosts ends", cost.code == 0), ("no five seconds without a page", gap < 5)]


def chain(folder, scale):
    """Twelve hosts that each link to the next: alone, beside 1,600 subdomains on one address, and beside silence."""

    def seconds(crowd=0, silent=0):
        web = Web(delay=0.1)
        hosts = [web.site("chain", name=f"honest{n}.test", seeded=n == 0) for n in range(CHAIN_HOSTS)]
        for site, onward in pairwise([*hosts, hosts[0]]):
            publish(site, "/", [onward.url()])
        for n in range(crowd):
            home(web.site("crowd", name=f"blog{n}.platform.test", ip=CROWDED_ADDRESS))
        for _ in range(silent):
            web.site("silent").latency = SILENT_SECONDS
        with serving(web):
            crawler = crawler_for(web, folder)
            process = crawler.start("crawl", "--seeds", str(crawler.seeds))
            try:
                wait_until(lambda: any(seen.target == "/" for seen in web.seen(hosts[-1])), "the chain", timeout=900)
            finally:
                kill(process)
        return time.monotonic() - web.log[0].start

    alone, crowded, silent = seconds(), seconds(crowd=int(1600 * scale)), seconds(silent=40)
    print(
        f"A chain of {CHAIN_HOSTS} hosts: {alone:.0f} s alone, {crowded / alone:.2f} times that beside a crowded "
        f"address, {silent / alone:.2f} times beside 40 silent hosts"
    )
    return [("the chain beside a crowd", crowded <= 2 * alone), ("the chain beside silence", silent <= 2 * alone)]


def subdomains(folder, scale):
    """A mirror with endless subdomains, and a platform of 500 blogs. The address's cap is lifted, to save time."""
    web = Web(delay=0.02)
    web.sites = Mirrors(web.port)
    web.sites["www.mirror.test"] = web.sites.get("www.mirror.test")
    blogs = [web.site("", name=f"b{n}.platform.test", ip="127.10.200.2", seeded=False) for n in range(int(500 * scale))]
    for site in blogs:
        home(site, ["/post"])
    publish(web.site("", name="platform.test", ip="127.10.200.2"), "/", [site.url() for site in blogs])
    with serving(web):
        crawler = crawler_for(web, folder, ip_requests_per_second=200)
        cost = crawler.crawl(limit=900)
    mirrors, documents = {seen.host for seen in web.log if "mirror" in seen.host}, crawler.documents()
    whole = sum({site.url(), site.url("/post")} <= documents.keys() for site in blogs)
    print(f"Subdomains: the mirror ended after {len(mirrors)} hosts; {whole} of {len(blogs)} blogs were crawled whole")
    return [("the mirror ends by itself", cost.code == 0), ("every blog is whole", whole == len(blogs))]


def large_pages(folder, scale):
    """600 hosts that send a page of 10 MB at once, half of them compressed. Most of it is a script's data."""
    web = Web(delay=0.02)
    script = f"<script>/* {prose('data', 40)} */</script>".encode()
    body = article("large").encode() + script * (10**7 // len(script))
    replies = [Reply(body), Reply(gzip.compress(body), headers={"Content-Encoding": "gzip"})]
    for n in range(count := int(600 * scale)):
        web.site("large").pages["/"] = replies[n % 2]
    with serving(web), (memory := PeakMemory()):
        crawler = crawler_for(web, folder)
        crawler.crawl(limit=3600)
    fetched = crawler.sql("select count(*) as n from urls where state = 'fetched' and purpose = 'page'")[0]["n"]
    print(f"{count} pages of 10 MB at once: {fetched} fetched, with {memory.megabytes:.0f} MB in the process tree")
    return [("every large page is fetched", fetched == count), ("under 1.5 GB", memory.megabytes < 1500)]


def main():
    trials = {trial.__name__: trial for trial in (dead_hosts, chain, subdomains, large_pages)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=trials)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of hosts")
    args = parser.parse_args()
    os.environ.update(DAGSTER_DISABLE_TELEMETRY="1", AWS_EC2_METADATA_DISABLED="true")
    os.environ.pop("DAGSTER_HOME", None)
    with tempfile.TemporaryDirectory(prefix="roundcrawl-bench-") as folder:
        checks = [each for name in ([args.only] if args.only else trials) for each in trials[name](folder, args.scale)]
    return report(checks)


if __name__ == "__main__":
    sys.exit(main())
