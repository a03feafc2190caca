"""How long a person waits for a small crawl: python -m benchmarks.waits

The commands take turns, and each is timed against a query of the same run. A crawl of Python's manual is timed against
wget, for which it needs Debian's python3.11-doc, nginx and wget. Exits 1 if a check fails.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.support.trials import report, spread
from tests.support.ports import free_port
from tests.support.programs import require, running

RUNS = 5
MOST_TIMES_A_QUERY = {"one page": 5, "nothing due": 2}
MOST_TIMES_WGET = 2.5
MANUAL = "/usr/share/doc/python3.11/html"
NO_DELAY = ["--set", "delay_seconds=0", "--set", "ip_requests_per_second=1000"]
PAGE = "<!doctype html><title>One page</title><h1>One page</h1><p>" + "This is all that the site has to say. " * 20


@contextmanager
def serving_folder(folder):
    """Serve the files in a folder on loopback, and yield the URL of its root."""
    serve = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1", "--directory", folder]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f"http://127.0.0.1:{server.stdout.readline().split()[5]}/"
        finally:
            server.terminate()


def time_command(folder, *words, says):
    """Return the wall seconds of a command that runs in `folder`. Its output has to contain `says`."""
    started_at = time.monotonic()
    done = subprocess.run([sys.executable, "-m", "crawl_cli", *words], cwd=folder, capture_output=True, text=True)
    seconds = time.monotonic() - started_at
    if done.returncode or says not in done.stdout + done.stderr:
        sys.exit(f"{' '.join(words)} did not say {says!r}:\n{done.stdout}{done.stderr}")
    return seconds


def time_small_crawls(url):
    """Run each command once, and return its seconds. The crawls of one page start with no store."""
    with tempfile.TemporaryDirectory() as quick, tempfile.TemporaryDirectory() as polite:
        return {
            "one page": time_command(quick, "crawl", url, *NO_DELAY, says="holds 1 document."),
            "query": time_command(quick, "sql", "select count(*) from documents", says="1"),
            "nothing due": time_command(quick, "crawl", says="Fetched 0 pages"),
            "one page, at the default pace": time_command(polite, "crawl", url, says="holds 1 document."),
        }


def small_crawls():
    """Print each wait with its ratio to the query, and yield the checks."""
    with tempfile.TemporaryDirectory() as site:
        Path(site, "index.html").write_text(PAGE)
        with serving_folder(site) as url:
            runs = [time_small_crawls(url) for _ in range(1 + RUNS)][1:]  # the first may compile modules
    for name in runs[0]:
        ratios = [run[name] / run["query"] for run in runs]
        print(f"{name}: {spread([run[name] for run in runs])} s, {spread(ratios)} times the query", flush=True)
        if most := MOST_TIMES_A_QUERY.get(name):
            yield f"{name} takes at most {most} times the query", statistics.median(ratios) <= most


def time_manual(url):
    """Return the seconds that wget takes to mirror the manual, and those of a crawl."""
    with tempfile.TemporaryDirectory() as mirror, tempfile.TemporaryDirectory() as folder:
        started_at = time.monotonic()
        subprocess.run([require("wget"), "--quiet", "--no-proxy", "--recursive", "--level=inf", url], cwd=mirror)
        seconds, pages = time.monotonic() - started_at, len(list(Path(mirror).rglob("*.html")))
        return seconds, time_command(folder, "crawl", url, *NO_DELAY, "--set", "scope=host", says=f"holds {pages} doc")


def own_site():
    """Print the wait for Python's manual with no delay, and yield the check."""
    with tempfile.TemporaryDirectory() as folder:
        root, address = Path(folder), f"127.0.0.1:{free_port()}"
        (root / "nginx.conf").write_text(
            f"""daemon off; master_process off; pid {root}/pid; error_log stderr; events {{}}
            http {{ access_log off; include /etc/nginx/mime.types; server {{ listen {address}; root {MANUAL}; }} }}"""
        )
        with running([require("nginx"), "-c", root / "nginx.conf"], root / "nginx.log", ready=(root / "pid").exists):
            pairs = [time_manual(f"http://{address}/") for _ in range(RUNS)]
    (theirs, ours), ratios = zip(*pairs, strict=True), [crawl / wget for wget, crawl in pairs]
    print(f"Python's manual: {spread(ours)} s, {spread(ratios)} times wget's {spread(theirs)} s", flush=True)
    yield f"Python's manual takes at most {MOST_TIMES_WGET} times wget", statistics.median(ratios) <= MOST_TIMES_WGET


def main():
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    for name in ("DAGSTER_HOME", "ROUNDCRAWL_STORE", "ROUNDCRAWL_CONFIG"):
        os.environ.pop(name, None)
    return report([*small_crawls(), *own_site()])


if __name__ == "__main__":
    sys.exit(main())
