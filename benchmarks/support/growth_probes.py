"""What benchmarks.growth measures in a process of its own. The arguments are PROBE STORE CONFIG.

Prints the figures as JSON.
"""

import json
import re
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import psutil

from crawl_cli.main import collect_garbage_rarely
from roundcrawl.fetch.loop import FetchLoop
from roundcrawl.fetch.progress import Progress
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.next_step import next_step
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings import load_settings
from roundcrawl.store.database import database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.schema import DISCOVERIES, URLS
from roundcrawl.store.sql import query
from roundcrawl.store.store import Store

PAGES = 10_000
LINKS = 1_000_000
NEW_SHARE = 0.1


class MeteredRunner(Runner):
    def __init__(self, store, progress=None):
        super().__init__(store, progress)
        self.cpu = Counter()
        self.counts = Counter()

    def run(self, stage, number, shards, **options):
        started = time.process_time()
        outputs = super().run(stage, number, shards, **options)
        self.cpu[stage] += time.process_time() - started
        for output in outputs.values():
            self.counts.update({f"{stage}.{name}": count for name, count in output.counts.items()})
        return outputs


@contextmanager
def metered_fetching():
    """Gives a list with the CPU seconds of each fetch loop's own thread. Checkpoints are written on other threads."""
    spent, run = [], FetchLoop.run

    async def metered(loop):
        started = time.thread_time()
        try:
            return await run(loop)
        finally:
            spent.append(time.thread_time() - started)

    FetchLoop.run = metered
    try:
        yield spent
    finally:
        FetchLoop.run = run


def peak_megabytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 1e6


def one_round(store):
    """All CPU of this process counts, Dagster's too, but for start-up and the fetch loop. Workers do the parsing."""
    from crawl_assets.in_process.instance import instance_of
    from tests.support.recording import run_round

    collect_garbage_rarely()  # as the command does
    with (
        MeteredRunner(store, Progress(pages_left=PAGES)) as runner,
        instance_of(store) as instance,
        metered_fetching() as fetching,
    ):
        started = time.process_time()
        run_round(instance, runner)
        next_step(store, time.time())
        total = time.process_time() - started - sum(fetching)
        workers = max(map(peak_megabytes, psutil.Process().children(recursive=True)))
    runner.cpu[Stage.FETCH] -= sum(fetching)
    return {
        "cpu": total,
        "parts": {**runner.cpu, "Dagster, checks, next_step": total - runner.cpu.total()},
        "counts": runner.counts,
        "megabytes": peak_megabytes(psutil.Process()),
        "worker_megabytes": workers,
    }


def address_links(store, raised_share):
    """Open a round, and take it up to dedup_set with distinct links that are spread evenly over the store.

    `raised_share` of them reach a known URL from a domain that had not linked to it, which raises its priority.
    """
    round_ = open_round(store, fetching=False)
    with Runner(store) as runner:
        for stage in (Stage.FRONTIER, Stage.FETCH):
            runner.run(stage, round_.number, round_.shards)
    with database(store) as db:
        known = db.current(URLS, round_.head.files_of(URLS))
        ids = f"SELECT url_id FROM known ORDER BY hash(url_id, 'links') LIMIT {LINKS}"
        ids = db.materialize(f"SELECT url_id, row_number() OVER (ORDER BY hash(url_id)) AS n FROM ({ids})", known=known)
        text = f"""
            SELECT md5_number_lower(target) AS url_id, target AS url, host, purpose, depth + 1 AS depth, hops,
                if(n > {LINKS * (1 - float(raised_share))}, 1::UBIGINT << 63, 0) AS linker_bits, url AS discovered_from,
                named_by, lastmod_at AS listed_at, lastmod_at, false AS is_reread, shard, {round_.number} AS round
            FROM (SELECT *, if(n <= {LINKS * NEW_SHARE}, url || '/comments', url) AS target
                  FROM known JOIN ids USING (url_id))
            ORDER BY shard"""
        files = db.write(DISCOVERIES, query(text, known=known, ids=ids), round_.number)
    counts = {shard: {"rows": 0, "pages": 0, "reparsed": 0} for shard in round_.shards}
    round_.publish(Stage.LINKS, files, counts, time.time())
    return {}


def look_up_links(store):
    """The whole of dedup_set, from reading the links to writing the new and changed URLs."""
    round_ = open_round(store)
    with MeteredRunner(store) as runner:
        runner.run(Stage.DEDUP, round_.number, round_.shards)
    return {"cpu": runner.cpu.total(), "counts": runner.counts, "megabytes": peak_megabytes(psutil.Process())}


def command(store, *words):
    """A command of the CLI."""
    from crawl_cli.main import main

    status = main([*words, "--store", store.blobs.location])
    return {"status": status, "cpu": time.process_time(), "megabytes": peak_megabytes(psutil.Process())}


if __name__ == "__main__":
    probe, location, config, *words = sys.argv[1:]
    probes = {each.__name__: each for each in (one_round, address_links, look_up_links, command)}
    options = [*words, "--config", config] if probe == "command" else words
    print(json.dumps(probes[probe](Store.at(location, load_settings(config, [])), *options)))
