"""Pages a CPU second on a React app, beside the browser crawlers of Crawlee and Crawl4AI.

    python -m benchmarks.rendering PYTHON

PYTHON is that of an environment with `crawlee[playwright]` and `crawl4ai`. All three use the Chromium on PATH. Exits 1
if one misses a route, or if roundcrawl is slower than either, or takes more than five rounds or 2 GB.
"""

import argparse
import json
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.support.memory import PeakMemory
from benchmarks.support.trials import LIMIT_SECONDS, report, spread
from roundcrawl.render.chromium import find_chromium
from roundcrawl.settings import Settings
from tests.render.frameworks import install_app, paragraphs
from tests.simweb.crawler import Crawler, timed
from tests.simweb.model import Web
from tests.simweb.server import serving

PEERS = ("crawlee", "crawl4ai")
MOST_ROUNDS, MOST_MEGABYTES = 5, 2000


@dataclass(frozen=True)
class Trial:
    pages_per_cpu_second: float
    seconds: float
    megabytes: float
    requests: int
    rounds: int


def run(name, python, routes):
    web = Web(delay=0, settings={"scope": "host", "render": "auto", "timeout_seconds": 60})
    install_app(site := web.site("app"), "react", routes=routes)
    for target, reply in site.pages.items():
        if target.endswith(".js"):  # so that the peers' browsers keep them too
            reply.headers["Cache-Control"] = "max-age=86400"
    with tempfile.TemporaryDirectory(prefix="roundcrawl-bench-") as folder, serving(web):
        crawler, output = Crawler(web, Path(folder)), Path(folder, "pages.json")
        crawler.seeds.write_text(seed := site.url("/p0.html"))
        peer = [python, str(Path(__file__).parent / "support/browser_peer.py"), name, seed, find_chromium(Settings())]
        with (tree := PeakMemory()):
            cost = timed(peer, crawler.log, LIMIT_SECONDS) if name in PEERS else crawler.crawl(limit=LIMIT_SECONDS)
        if cost.code:
            sys.exit(f"{name} ended with status {cost.code}: {crawler.log.read_text()[-2000:]}")
        texts = json.loads(output.read_text()) if name in PEERS else crawler.documents()
        rounds = 0 if name in PEERS else crawler.sql("SELECT count(DISTINCT round) AS n FROM fetches")[0]["n"]
    whole = sum(paragraphs(site, f"p{n}")[-1] in texts.get(site.url(f"/p{n}.html"), "") for n in range(routes))
    if whole != routes:
        sys.exit(f"{name} has the text of {whole} of {routes} routes")
    # Some of Chromium's processes end with nobody waiting for them, and only the samples have their time.
    trial = Trial(routes / max(cost.cpu, tree.cpu_seconds), cost.wall, tree.megabytes, len(web.log), rounds)
    print(name, trial, flush=True)
    return trial


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("--routes", type=int, default=200)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    os.environ.update(DAGSTER_DISABLE_TELEMETRY="1", AWS_EC2_METADATA_DISABLED="true")
    os.environ.pop("DAGSTER_HOME", None)
    runs = [[run(name, args.python, args.routes) for name in ("roundcrawl", *PEERS)] for _ in range(args.runs)]
    ratios = [ours.pages_per_cpu_second / max(peer.pages_per_cpu_second for peer in peers) for ours, *peers in runs]
    print(f"roundcrawl over the faster peer: {spread(ratios)}")
    checks = [
        ("as many pages a CPU second as the faster peer", min(ratios) >= 1),
        (f"at most {MOST_ROUNDS} rounds", all(ours.rounds <= MOST_ROUNDS for ours, *_ in runs)),
        (f"under {MOST_MEGABYTES} MB", all(ours.megabytes < MOST_MEGABYTES for ours, *_ in runs)),
    ]
    sys.exit(report(checks))


if __name__ == "__main__":
    main()
