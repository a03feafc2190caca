"""Time and memory of a crawl with a 1 GB gzip bomb and pages that exhaust parsers: python -m benchmarks.awkward"""

import resource
import sys
import time

from benchmarks.support.trials import run_roundcrawl
from tests.simweb.model import Web
from tests.simweb.webs.awkward import add_awkward_pages


def main():
    web = Web(delay=0.01, settings={"scope": "host", "timeout_seconds": 30})
    site = add_awkward_pages(web)
    site.texts = dict.fromkeys(site.must, " ")
    started_at = time.monotonic()
    trial = run_roundcrawl(web, "trafilatura")
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
    print(f"{time.monotonic() - started_at:.0f} s; the largest process peaked at {megabytes:.0f} MB")
    print(*(trial.faults or ["The pages beside them were stored."]), sep="\n")
    return bool(trial.faults)


if __name__ == "__main__":
    sys.exit(main())
