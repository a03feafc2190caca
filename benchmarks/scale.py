"""How roundcrawl bears a larger crawl and slower hosts: python -m benchmarks.scale

Exits 1 if a crawl failed one of its web's cases.
"""

import argparse
import sys
from itertools import accumulate

from benchmarks.support.memory import PeakMemory
from benchmarks.support.trials import run_roundcrawl
from tests.simweb.model import Web
from tests.simweb.pages import home
from tests.simweb.webs.load import broad


def slow_hosts(hosts=2000):
    web = Web(delay=0, settings={"timeout_seconds": 60})
    for _ in range(hosts):
        site = web.site("slow hosts")
        site.latency = 1
        home(site, ["/news"])
    return web


def peak_in_flight(log):
    steps = sorted(step for seen in log if seen.end for step in ((seen.start, 1), (seen.end, -1)))
    return max(accumulate(change for _, change in steps), default=0)


def size():
    trials = []
    for web in (broad(), broad(pages=300)):
        memory = PeakMemory()
        trials.append(trial := run_roundcrawl(web, "fast", memory))
        speed = f"{trial.pages_per_cpu_second:.0f} pages a CPU second"
        print(f"{len(trial.pages):,} pages: {speed}, peak summed PSS {memory.megabytes:.0f} MB", flush=True)
    small, large = trials
    print(f"pages a CPU second, large / small: {large.pages_per_cpu_second / small.pages_per_cpu_second:.2f}")
    return small.faults + large.faults


def in_flight():
    web = slow_hosts()
    trial = run_roundcrawl(web, "fast")
    print(f"{len(web.sites):,} hosts that answer after a second: up to {peak_in_flight(web.log)} requests in flight")
    return trial.faults


def main():
    measures = {"size": size, "in-flight": in_flight}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=measures)
    only = parser.parse_args().only
    failures = [fault for name in ([only] if only else measures) for fault in measures[name]()]
    print(*(failures or ["Every case held."]), sep="\n")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
