"""python -m tests.simweb WEB [--set KEY=VALUE]... [--peer COMMAND] [--serve]"""

from __future__ import annotations

import argparse
import shlex
import sys
import tempfile
import threading
import tomllib
from pathlib import Path

from .crawler import Crawler, timed, write_host_table
from .judge import faults, politeness_limit
from .server import serving
from .webs import WEBS


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests.simweb", description="Crawl a simulated web and judge the crawler.")
    parser.add_argument("web", choices=WEBS)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting, in TOML")
    parser.add_argument("--peer", metavar="COMMAND", help="judge another crawler; may use {seeds}, {delay}, {hosts}")
    parser.add_argument("--serve", action="store_true", help="only serve, until Ctrl-C")
    parser.add_argument("--limit", type=float, default=300, help="seconds the crawl may take")
    args = parser.parse_args()

    folder = Path(tempfile.mkdtemp(prefix=f"simweb-{args.web}-"))
    with serving(WEBS[args.web]()) as web:
        crawler = Crawler(web, folder, **tomllib.loads("\n".join(args.set)))
        print(f"seeds, settings, store and output are in {folder}", flush=True)
        if args.serve:
            threading.Event().wait()
        if args.peer:
            hosts = write_host_table(web, folder)
            command = shlex.split(args.peer.format(seeds=crawler.seeds, delay=web.delay, hosts=hosts))
            cost = timed(command, crawler.log, args.limit)
        else:
            cost = crawler.crawl(limit=args.limit)

    found = faults(web, None if args.peer or cost.code else crawler.documents())
    found["the crawl ends by itself, with status 0"] = [f"exit status {cost.code}"] if cost.code else []
    for case, problems in found.items():
        if problems:
            print(f"FAIL {case}: {problems[0]}" + (f" (and {len(problems) - 1} more)" if problems[1:] else ""))
    held = sum(not problems for problems in found.values())
    pages = sum(r.status == 200 and r.target != "/robots.txt" for r in web.log)
    print(
        f"{args.web}: {held}/{len(found)} cases hold; {pages} pages, {cost.wall:.1f} s wall "
        f"({cost.wall / politeness_limit(web):.2f}x the politeness limit), {pages / cost.cpu:.0f} pages per CPU second"
    )
    return held < len(found)


if __name__ == "__main__":
    sys.exit(main())
