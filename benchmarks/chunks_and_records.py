"""What chunks and records add to a crawl of Python's manual: python -m benchmarks.chunks_and_records

Each page gets a rule that reads a record from every documented function, class and method. The crawl is the engine
alone, with each round's checks and without Dagster. The parts are timed by themselves, since they are smaller than the
spread between two crawls. Exits 1 if a check fails.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from benchmarks.support.trials import report
from roundcrawl.extract.parsing import PageParser
from roundcrawl.extract.scraping.reading import scrape
from roundcrawl.operate.controls import Operator
from roundcrawl.query.connection import connect
from roundcrawl.rounds import review
from roundcrawl.rounds.next_step import Wait, next_step
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings import Settings
from roundcrawl.stages import stored_documents
from roundcrawl.store.store import Store
from roundcrawl.web.html import Document

MANUAL = Path("/usr/share/doc/python3.11/html")
MOST_ADDED = 0.1
FIELDS = {"name": ".sig-name", "link": "a.headerlink::attr(href)", "parameters": {"css": ".sig-param", "many": True}}
RULES = [{"host": "*", "records": [{"name": "definitions", "each": "dt.sig", "fields": FIELDS}]}]


def timing(module, name, costs):
    call = getattr(module, name)

    def timed(*args):
        started_at = time.process_time()
        result = call(*args)
        costs[name] += time.process_time() - started_at
        return result

    return patch.object(module, name, timed)


def crawl(store, url, costs):
    """Its CPU seconds, with those of the parser's workers."""
    store.create()
    Operator(store).seed([url])
    before = sum(os.times()[:4])
    with timing(stored_documents, "save_chunks", costs), timing(review, "broken_rules", costs), Runner(store) as runner:
        while not isinstance(next_step(store, time.time()), Wait):
            runner.run_round()
            review.review(store, store.head())
    return sum(os.times()[:4]) - before


def main():
    serve = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1", "--directory", MANUAL]
    server, costs = subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True), Counter()
    try:
        with tempfile.TemporaryDirectory() as folder:
            store = Store.at(folder, Settings(delay_seconds=0, ip_requests_per_second=1000, site=RULES))
            whole = crawl(store, f"http://127.0.0.1:{server.stdout.readline().split()[5]}/index.html", costs)
            with connect(store) as connection:
                pages = connection.sql("SELECT url, body FROM responses").fetchall()
                chunks, records = (
                    connection.execute(f"SELECT count(*) FROM {v}").fetchone()[0] for v in ("chunks", "records")
                )
    finally:
        server.terminate()
    options = PageParser(store.settings).options("127.0.0.1")
    for url, body in pages:
        document, started_at = Document(body, None), time.process_time()
        [record.as_row() for record in scrape(document, url, options).records]
        costs["scrape"] += time.process_time() - started_at
    rest = whole - costs.total()
    print(f"{len(pages)} pages, {chunks:,} chunks and {records:,} records in {whole:.1f} CPU s")
    for name, seconds in costs.items():
        print(f"{name}: {seconds:.2f} CPU s, {seconds / rest:.1%} more")
    return report(
        [(f"they add {costs.total() / rest:.1%}, and may add {MOST_ADDED:.0%}", costs.total() < MOST_ADDED * rest)]
    )


if __name__ == "__main__":
    sys.exit(main())
