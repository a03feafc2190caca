"""A backup is a store that can be gone on from."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from roundcrawl.errors import InputError, StoreError
from roundcrawl.fetch.progress import Progress
from roundcrawl.operate import upkeep
from roundcrawl.operate.backup import backup
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import inbox, parquet
from roundcrawl.store.manifests import Stage, files_of
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import PAGES
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.model import Reply, Web
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.failing_blobs import failing
from tests.support.programs import wait_until
from tests.support.small_webs import assert_whole, catalogue


@pytest.fixture
def copy(mid_round, tmp_path):
    return Store.at(str(tmp_path / "copy"), mid_round.store.settings)


def saved_pages(store):
    series = OpenRound(store, store.head()).series(Stage.FETCH).values()
    files = [file for outputs in series for output in outputs for file in files_of(PAGES, output.files)]
    return set(parquet.read(store, PAGES, files, ["url"])["url"].to_pylist())


def test_a_crawl_goes_on_from_a_backup_taken_in_mid_batch(store_location, tmp_path):
    web = Web(delay=0.05, settings={"checkpoint_seconds": 1})
    steady, busy = catalogue(web.site("steady"), 40), web.site("asks for a long wait")
    busy.pages["/"] = Reply("Later", 429, {"Retry-After": "1000"})
    (tmp_path / "original").mkdir()
    with serving(web), ThreadPoolExecutor(1) as thread:
        original, restored = Crawl(web, tmp_path / "original").seed(), Crawl(web, tmp_path, store_location)
        running = thread.submit(original.run, progress := Progress())
        wait_until(lambda: len(web.seen(steady)) > 5 and len(web.seen(busy)) > 1)
        original.operator.throttle(steady.host, 2)  # so that the batch is still under way, however slow the backup
        saved = wait_until(lambda: saved_pages(original.store))
        done = backup(original.store, restored.store)
        progress.stop.set()
        running.result()

        assert done.head.plan
        assert verify(restored.store) == []
        restored.operator.throttle(steady.host, 0)
        after = restored.run()

    assert {request.host for request in after} == {steady.host}
    assert saved.isdisjoint(steady.url(request.target) for request in after)
    assert set(restored.documents()) == set(map(steady.url, steady.pages))
    assert_whole(restored, restored.documents())
    assert restored.sql("SELECT delay_seconds FROM controls WHERE action = 'throttle' ORDER BY 1") == [(0,), (2,)]


def test_a_second_backup_copies_what_is_new_and_drops_what_is_gone(mid_round, copy):
    first = backup(mid_round.store, copy)
    assert first.copied_files == len(copy.blobs.list("data/")) > 0
    assert backup(mid_round.store, copy).copied_files == 0
    held = {blob.key for blob in copy.blobs.list("data/")}

    mid_round.run()
    with Runner(mid_round.store) as runner:
        runner.settle(mid_round.operator.purge(next(iter(mid_round.web.sites))))
    second = backup(mid_round.store, copy)

    files = {file.key for file in mid_round.store.head().files}
    assert second.copied_files == len(files - held) < len(files)
    assert {blob.key for blob in copy.blobs.list("data/")} == files
    assert copy.head().encode() == mid_round.store.head().encode()
    assert inbox.keys(copy) == []
    assert verify(copy) == []


def test_backups_beside_rounds_and_compactions_are_each_whole(mid_round, copy):
    mid_round.configure(grace_seconds=0)

    def churn():
        for _ in range(2):
            mid_round.operator.recrawl(everything=True)
            mid_round.run()
            upkeep.compact(mid_round.store)

    commits = set()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(churn)
        while not running.done():
            commits.add(backup(mid_round.store, copy).head.number)
            assert verify(copy) == []
        running.result()
    assert len(commits) > 1


def test_an_interrupted_backup_is_finished_by_the_next(mid_round, tmp_path):
    for number in count(0, 3):
        copy = Store.at(str(tmp_path / f"copy-{number}"), mid_round.store.settings)
        try:
            backup(mid_round.store, failing(copy, number, after=number % 2))
        except StoreError:
            backup(mid_round.store, copy)
            assert verify(copy) == []
        else:
            break
    assert number > 20


def test_a_backup_overwrites_no_other_work(mid_round, copy, tmp_path):
    other = Store.at(str(tmp_path / "other"))
    other.create()
    with pytest.raises(InputError, match="a different store"):
        backup(mid_round.store, other)
    for place in (mid_round.location, f"{mid_round.location}/data", str(tmp_path)):
        with pytest.raises(InputError, match="overlaps"):
            backup(mid_round.store, Store.at(place))

    backup(mid_round.store, copy)
    Crawl(mid_round.web, tmp_path, copy.blobs.location).run()
    head = copy.head()
    for source, destination in ((mid_round.store, copy), (copy, mid_round.store)):
        with pytest.raises(InputError, match="work of its own"):
            backup(source, destination)
    assert copy.head() == head


def test_damage_is_not_backed_up(mid_round, copy):
    path = Path(mid_round.location, mid_round.store.head().files[0].key)
    path.write_bytes(path.read_bytes()[::-1])
    with pytest.raises(StoreError, match=f"{path.name} is damaged"):
        backup(mid_round.store, copy)
    assert not copy.exists()
