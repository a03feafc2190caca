"""How well and how fast `search` finds: python -m benchmarks.search [CHUNKS]

It crawls Python's manual and asks 30 questions. It then writes a store of CHUNKS chunks directly, each drawn from the
manual's with a word of its own, ten to a document, and a tenth of them marked as German. With 0 it skips that part.
Each update is the command, in a process of its own. Exits 1 if a check fails.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

import roundcrawl
from benchmarks.chunks_and_records import MANUAL
from benchmarks.support.manual_questions import QUESTIONS
from benchmarks.support.trials import report
from roundcrawl.query.views import create_store
from roundcrawl.store import parquet, schema
from roundcrawl.store.arrow import arrow_schema
from roundcrawl.store.store import Store
from roundcrawl.web.urls import url_id
from tests.support.crawling import PROGRAM

CHANGES, IN_A_DOCUMENT = 1_000, 10


@contextmanager
def serving_manual():
    serve = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1", "--directory", MANUAL]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f"http://127.0.0.1:{server.stdout.readline().split()[5]}/index.html"
        finally:
            server.terminate()


def count_answered(location):
    """How many questions have one of their pages among the first three hits."""
    answered = 0
    for question, pages in QUESTIONS.items():
        found = [hit.url.split("/", 3)[3].removesuffix(".html") for hit in roundcrawl.search(location, question, 3)]
        if set(found) & set(pages):
            answered += 1
        else:
            print(f"missed: {question} {found}")
    return answered


def commit_round(store, numbers, samples):
    """A round that writes these documents. Only the first chunk of each differs from round to round."""
    number, now = store.head().round + 1, time.time_ns() // 1000

    def rows(table, some, **more):
        hosts = [f"site{each // 1000:05}.example" for each in some]
        urls = [f"https://{host}/page/{each}" for host, each in zip(hosts, some, strict=True)]
        columns = {"url": urls, "host": hosts, "url_id": list(map(url_id, urls))} | more
        same = {"round": number, "page_round": number, "standing": "kept", "measured_at": now, "shard": 0}
        columns |= {name: [value] * len(some) for name, value in same.items()}
        fields = arrow_schema(table)
        return pa.record_batch([pa.array(columns.get(f.name, [None] * len(some)), f.type) for f in fields], fields)

    def pages(some):
        titles = [samples[each % len(samples)][0] for each in some]
        return rows(schema.PAGES, some, title=titles, language=["en" if each % 10 else "de" for each in some])

    def chunks(some):
        drawn = [random.Random(each).choices(samples, k=IN_A_DOCUMENT) for each in some]
        ids = [[f"c{each}x{at}x{0 if at else number}" for at in range(IN_A_DOCUMENT)] for each in some]
        texts = [
            [f"{sample[2]} {name}" for sample, name in zip(*pair, strict=True)] for pair in zip(drawn, ids, strict=True)
        ]
        headings = [[sample[1] for sample in each] for each in drawn]
        return rows(schema.CHUNKS, some, chunk_ids=ids, headings=headings, markdowns=texts)

    parts = [numbers[start : start + 1_000] for start in range(0, len(numbers), 1_000)]
    files = parquet.write(store, schema.PAGES, map(pages, parts), number)
    files += parquet.write(store, schema.CHUNKS, map(chunks, parts), number)
    files += parquet.write(store, schema.CATALOG, (rows(schema.CATALOG, some) for some in parts), number)
    files += parquet.write(store, schema.COVERAGE, [rows(schema.COVERAGE, [0], host=[None])], number)
    store.commit(lambda head: {"round": number, "files": [*head.files, *files]})


def run_command(store, word, name):
    """The CPU seconds and peak megabytes of a search that has to find this word."""
    started_at = time.monotonic()
    process = subprocess.Popen([PROGRAM, "search", word, "--store", store.blobs.location], stdout=subprocess.PIPE)
    output, (_, status, usage) = process.stdout.read(), os.wait4(process.pid, 0)
    assert status == 0 and word.encode() in output
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000
    print(f"{name}: {seconds:.2f} CPU s, {time.monotonic() - started_at:.1f} s, {megabytes:,.0f} MB", flush=True)
    return seconds, megabytes


def time_question(location, question):
    """The median of three, in milliseconds of CPU. A search runs on one thread, and waits for nothing."""
    times = []
    for _ in range(3):
        started_at = time.process_time()
        roundcrawl.search(location, question)
        times.append(1000 * (time.process_time() - started_at))
    return statistics.median(times)


def check_at_scale(location, samples, chunks):
    store, documents = Store.at(location), range(chunks // IN_A_DOCUMENT)
    create_store(store)
    commit_round(store, documents, samples)
    first, megabytes = run_command(store, "c0x0x0", "the first build")
    commit_round(store, edited := random.Random(0).sample(documents, CHANGES), samples)
    following, _ = run_command(store, f"c{edited[0]}x0x1", f"{CHANGES:,} edits")
    run_command(store, "c0x1x0", "no change")
    times = [time_question(location, question) for question in QUESTIONS]
    size = sum(file.stat().st_size for file in Path(location, "roundcrawl-search").rglob("*"))
    print(f"a question: {statistics.median(times):.1f} ms, and {max(times):.1f} at most; {size / 1e6:,.0f} MB on disk")
    yield "the first build stays under 1,500 MB", megabytes < 1_500
    yield f"the edits cost {following / first:.1%} of the first build, and may cost 2%", following < 0.02 * first
    yield "each question takes under 50 ms", max(times) < 50


def main(chunks=1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        with serving_manual() as url:
            roundcrawl.crawl(
                url, manual := f"{folder}/manual", settings={"delay_seconds": 0, "ip_requests_per_second": 1000}
            )
        subprocess.run([PROGRAM, "rank", "--store", manual], check=True)
        print(f"{(answered := count_answered(manual))} of {len(QUESTIONS)} are in the first three", flush=True)
        with roundcrawl.connect(manual) as connection:
            samples = connection.sql(
                "SELECT title, headings, c.markdown FROM chunks c JOIN documents USING (doc_id) ORDER BY chunk_id"
            ).fetchall()
        at_scale = check_at_scale(f"{folder}/large", samples, chunks) if chunks else ()
        return report([("25 questions find their page", answered >= 25), *at_scale])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
