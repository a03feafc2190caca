"""Continues a store's open round from where a kill would leave it: after one write, or each with EVERY_WRITE=1."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from roundcrawl.operate.recorded_settings import save_settings
from roundcrawl.query.views import create_store
from roundcrawl.rounds.commits import finish_commit
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.store import Store
from tests.support.failing_blobs import Snapshots

EVERY_WRITE = bool(os.environ.get("EVERY_WRITE"))
LANES = 2  # a batch that follows a crash waits for seconds, in which another case can run


def crawl_on(runner, store, open_round):
    """As `roundcrawl crawl` does, to the end of the round after the open one."""
    runner.store = store
    create_store(store)
    save_settings(store, crawls=True)
    finish_commit(store)
    while store.head().round <= open_round:
        runner.run_round()


def kill_and_crawl_on(old, check, scratch, seed):
    """Crawl `old` on, and then the copies that a kill after each write would have left. Each has to pass `check`."""
    settings, open_round = old.settings, old.head().plan.round
    snapshots = Snapshots(old.blobs, scratch)
    with Runner(old) as runner:
        crawl_on(runner, Store(snapshots, settings), open_round)
    check(old)

    def lane(folders):
        with Runner(old) as runner:
            for folder in folders:
                try:
                    crawl_on(runner, store := Store.at(str(folder), settings), open_round)
                    check(store)
                except Exception as error:
                    error.add_note(f"after the write {Path(folder).name}")
                    raise

    # The later writes are those of any round, which test_write_faults.py goes through.
    killed = [folder for folder in snapshots.taken if Store.at(str(folder)).head().round < open_round]
    killed = killed if EVERY_WRITE else random.Random(seed).sample(killed, 1)
    with ThreadPoolExecutor(LANES) as threads:
        list(threads.map(lane, (killed[start::LANES] for start in range(LANES))))
