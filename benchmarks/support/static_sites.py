"""Serves real pages from nginx on loopback, over TLS and gzip, and lets roundcrawl and its peers crawl them in turn.

The pages link to the real web, so each crawler is held to its seeds' hosts.
"""

import argparse
import gzip
import os
import sys
import tempfile
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

import trustme

from benchmarks.support.trials import LIMIT_SECONDS, spread, time_scrapy
from tests.simweb.crawler import Crawler, timed
from tests.simweb.model import Web
from tests.support.programs import require, running

START_PAGE = "all-pages.htm"


def time_crawlberg(web, crawler):
    peer = [sys.executable, str(Path(__file__).with_name("crawlberg_peer.py"))]
    options = [f"--seeds={crawler.seeds}", f"--output={crawler.folder / 'crawlberg.parquet'}"]
    return timed(["env", f"SSL_CERT_FILE={web.settings['ca_file']}", *peer, *options], crawler.log, LIMIT_SECONDS)


CRAWLERS = {
    "roundcrawl": lambda web, crawler: crawler.crawl(limit=LIMIT_SECONDS),
    "Scrapy": lambda web, crawler: time_scrapy(web, crawler, "trafilatura", "--own-hosts"),
    "crawlberg": time_crawlberg,
}


def argument_parser(description):
    """Return a parser with the options that `compare` takes."""
    installed = [name for name in CRAWLERS if name != "roundcrawl" and find_spec(name.lower())]
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--runs", type=int, choices=range(1, 10), default=3)
    parser.add_argument("--peers", nargs="*", choices=installed, default=installed, help="all that are installed")
    return parser


def compare(sites, suffix, runs, peers):
    """Print each crawler's pages a CPU second. A site maps the paths of its pages, which end in `suffix`, to bodies."""
    os.environ.update(DAGSTER_DISABLE_TELEMETRY="1", AWS_EC2_METADATA_DISABLED="true")
    os.environ.pop("DAGSTER_HOME", None)
    rates = {name: [] for name in ("roundcrawl", *peers)}
    with tempfile.TemporaryDirectory(prefix="roundcrawl-bench-") as folder:
        root = Path(folder)
        web = Web(delay=0, settings={"scope": "host", "timeout_seconds": 60, "ca_file": str(root / "ca.pem")})
        pages = sum(lay_out(site, suffix, root / web.site("real").ip) for site in sites)
        with nginx(web, root):
            for name in [*rates] * runs:
                rates[name].append(pages / cpu_seconds(name, web, root, suffix, pages))
    print(f"{pages:,} pages: roundcrawl {spread(rates['roundcrawl'])} a CPU second")
    for name in peers:
        ratios = [ours / theirs for ours, theirs in zip(rates["roundcrawl"], rates[name], strict=True)]
        print(f"{name} {spread(rates[name])}, ratio {spread(ratios)}")


def lay_out(site, suffix, home):
    """Write a site's files, and count its pages. The start page links to them all, so each crawler gets the same."""
    for path, body in site.items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / f"{path}.gz").write_bytes(gzip.compress(body, 4))
    (home / START_PAGE).write_text("".join(f'<a href="/{quote(path)}">{n}</a>' for n, path in enumerate(site)))
    (home / "robots.txt").write_text(f"User-agent: *\nAllow: /$\nAllow: /*{suffix}$\nDisallow: /\n")
    return len(site)


@contextmanager
def nginx(web, root):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(root / "ca.pem")
    authority.issue_cert(*web.sites).private_key_and_cert_chain_pem.write_to_path(root / "site.pem")
    listen = "".join(f"listen {host}:{web.port} ssl;" for host in web.sites)
    (root / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid {root}/pid; error_log stderr; events {{ worker_connections 4096; }}
        http {{
            log_format pages '$server_addr $uri $status'; access_log {root}/access.log pages;
            gzip_static always; charset utf-8; types {{ text/html html htm page; text/plain txt; }}
            server {{
                {listen} root {root}/$server_addr; index {START_PAGE};
                ssl_protocols TLSv1.2 TLSv1.3; ssl_certificate {root}/site.pem; ssl_certificate_key {root}/site.pem;
            }}
        }}"""
    )
    with running([require("nginx"), "-c", root / "nginx.conf"], root / "nginx.log", ready=(root / "pid").exists):
        yield


def cpu_seconds(name, web, root, suffix, expected):
    """Run one crawl, and exit if it misses a page."""
    crawler = Crawler(web, Path(tempfile.mkdtemp(dir=root)))
    crawler.seeds.write_text(crawler.seeds.read_text().replace("http:", "https:"))
    (root / "access.log").write_text("")
    cost = CRAWLERS[name](web, crawler)
    pages = {line for line in (root / "access.log").read_text().splitlines() if line.endswith(f"{suffix} 200")}
    if cost.code or len(pages) != expected:
        log = crawler.log.read_text()[-1000:]
        sys.exit(f"{name} ended with status {cost.code}, and {len(pages)} of {expected} pages: {log}")
    return cost.cpu
