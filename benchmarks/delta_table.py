"""A Delta table's first load against later merges: python -m benchmarks.delta_table [DOCUMENTS]

The store is written directly, with 1,000 documents a host, each with about 2 kB of text and as much Markdown.
Every export is the command, in a process of its own. Exits 1 if a check fails.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa

from benchmarks.support.trials import report
from roundcrawl.query.views import create_store
from roundcrawl.store import parquet, schema
from roundcrawl.store.arrow import arrow_schema
from roundcrawl.store.store import Store
from roundcrawl.web.urls import url_id
from tests.simweb.pages import prose
from tests.support.crawling import PROGRAM

CHANGES = 1_000
MOST_MEGABYTES = 1_500
_ON_A_HOST = 1_000
_PARAGRAPHS = [paragraph[3:-4] for paragraph in prose("delta", 5_000).split("\n")]


def commit_round(store, numbers):
    """A round that gives each of these documents a new text."""
    number, now = store.head().round + 1, time.time_ns() // 1000

    def rows(table, some, **more):
        hosts = [f"site{each // _ON_A_HOST:05}.example" for each in some]
        urls = [f"https://{host}/page/{each}" for host, each in zip(hosts, some, strict=True)]
        columns = {"url": urls, "host": hosts, "url_id": list(map(url_id, urls)), "shard": [0] * len(some)} | more
        same = {"round": number, "page_round": number, "standing": "kept", "last_changed_at": now, "measured_at": now}
        columns |= {name: [value] * len(some) for name, value in same.items()}
        return pa.record_batch(
            [pa.array(columns.get(field.name, [None] * len(some)), field.type) for field in arrow_schema(table)],
            arrow_schema(table),
        )

    def pages(some):
        texts = ["\n\n".join(random.choices(_PARAGRAPHS, k=5)) for _ in some]
        markdowns, words = [f"# Story\n\n{text}" for text in texts], [text.count(" ") for text in texts]
        return rows(schema.PAGES, some, text=texts, markdown=markdowns, word_count=words)

    parts = [numbers[start : start + 1_000] for start in range(0, len(numbers), 1_000)]
    files = parquet.write(store, schema.PAGES, map(pages, parts), number)
    files += parquet.write(store, schema.CATALOG, (rows(schema.CATALOG, some) for some in parts), number)
    files += parquet.write(store, schema.COVERAGE, [rows(schema.COVERAGE, [0], host=[None])], number)
    store.commit(lambda head: {"round": number, "files": [*head.files, *files]})


def export(store, table, name):
    """Its CPU seconds and peak megabytes."""
    started_at = time.monotonic()
    process = subprocess.Popen([PROGRAM, "export", "delta", table, "--store", store.blobs.location])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000
    print(f"{name}: {seconds:.1f} CPU s, {time.monotonic() - started_at:.1f} s, {megabytes:,.0f} MB", flush=True)
    return seconds, megabytes


def main(documents=1_000_000):
    random.seed(0)
    hosts = random.sample(range(documents // _ON_A_HOST), 5)
    on_five_hosts = [host * _ON_A_HOST + page for host in hosts for page in range(_ON_A_HOST)]
    rounds = {
        "the first load": random.sample(range(documents), documents),
        "edits on five hosts": random.sample(on_five_hosts, CHANGES),
        "new documents of a new host": list(range(documents, documents + CHANGES)),
        "edits spread evenly over all hosts": random.sample(range(documents), CHANGES),
    }
    with tempfile.TemporaryDirectory() as folder:
        store, costs = Store.at(f"{folder}/store"), {}
        create_store(store)
        for name, numbers in rounds.items():
            commit_round(store, numbers)
            costs[name] = export(store, Path(folder, "table"), name)
    return report(checks(costs))


def checks(costs):
    first, *merges = costs
    for name in merges:
        share = costs[name][0] / costs[first][0]
        yield f"{CHANGES:,} {name} take {share:.0%} of {first}, and may take 10%", share < 0.1
    yield f"no export passes {MOST_MEGABYTES:,} MB", max(peak for _, peak in costs.values()) <= MOST_MEGABYTES


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
