"""Pages a CPU second on real pages, beside Scrapy with trafilatura: python -m benchmarks.real_pages FOLDER

FOLDER holds *.html.gz files, such as those of WCXB's dev split. nginx serves them on loopback over TLS and gzip. They
link to the real web, so both crawlers are held to their seeds' hosts. Exits 1 if either misses a page.
"""

import argparse
import gzip
import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import trustme

from benchmarks.support.trials import LIMIT_SECONDS, spread, time_scrapy
from tests.simweb.crawler import Crawler
from tests.simweb.model import Web
from tests.support.programs import require, running

PAGES_A_HOST = 20
ROBOTS = "User-agent: *\nAllow: /$\nAllow: /*.page$\nDisallow: /\n"


def lay_out(files, root):
    web = Web(delay=0, settings={"scope": "host", "timeout_seconds": 60, "ca_file": str(root / "ca.pem")})
    for start in range(0, len(files), PAGES_A_HOST):
        home, own = root / web.site("real").ip, files[start : start + PAGES_A_HOST]
        home.mkdir()
        for number, file in enumerate(own):
            (home / f"{number}.page.gz").write_bytes(gzip.compress(gzip.decompress(file.read_bytes()), 4))
        (home / "index.html").write_text("".join(f'<a href="/{n}.page">{n}</a>' for n in range(len(own))))
        (home / "robots.txt").write_text(ROBOTS)
    return web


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
            gzip_static always; charset utf-8; types {{ text/html html page; text/plain txt; }}
            server {{
                {listen} root {root}/$server_addr;
                ssl_protocols TLSv1.2 TLSv1.3; ssl_certificate {root}/site.pem; ssl_certificate_key {root}/site.pem;
            }}
        }}"""
    )
    with running([require("nginx"), "-c", root / "nginx.conf"], root / "nginx.log", ready=(root / "pid").exists):
        yield


def pages_per_cpu_second(crawl, web, root, expected):
    crawler = Crawler(web, Path(tempfile.mkdtemp(dir=root)))
    crawler.seeds.write_text(crawler.seeds.read_text().replace("http:", "https:"))
    (root / "access.log").write_text("")
    cost = crawl(crawler)
    pages = {line for line in (root / "access.log").read_text().splitlines() if line.endswith(".page 200")}
    if cost.code or len(pages) != expected:
        sys.exit(f"status {cost.code}, with {len(pages)} of {expected} pages: {crawler.log.read_text()[-1000:]}")
    return expected / cost.cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    files = sorted(args.folder.glob("*.html.gz"))
    if not files or args.runs < 1:
        parser.error("give a folder with *.html.gz files, and at least one run")
    os.environ.update(DAGSTER_DISABLE_TELEMETRY="1", AWS_EC2_METADATA_DISABLED="true")
    os.environ.pop("DAGSTER_HOME", None)
    with tempfile.TemporaryDirectory(prefix="roundcrawl-bench-") as folder:
        web = lay_out(files, root := Path(folder))
        crawls = (
            lambda crawler: crawler.crawl(limit=LIMIT_SECONDS),
            lambda crawler: time_scrapy(web, crawler, "trafilatura", "--own-hosts"),
        )
        with nginx(web, root):
            pairs = [[pages_per_cpu_second(each, web, root, len(files)) for each in crawls] for _ in range(args.runs)]
    ours, theirs = map(spread, zip(*pairs, strict=True))
    print(f"{len(files):,} pages: roundcrawl {ours}, Scrapy {theirs}, ratio {spread([a / b for a, b in pairs])}")


if __name__ == "__main__":
    main()
