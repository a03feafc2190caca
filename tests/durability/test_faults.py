"""A fault of the disk, of S3 or of Dagster's database ends in a retry or in one clear line, with the store whole."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import pytest

from roundcrawl.errors import LeaseLostError, StoreError
from roundcrawl.operate import upkeep
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import leases
from roundcrawl.store.store import Store, commit_key
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.judge import GAP_TOLERANCE
from tests.simweb.model import Web
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.fault_proxy import Fault, proxying
from tests.support.programs import running, wait_until
from tests.support.small_webs import assert_whole, catalogue, gaps, two_sites

pytestmark = pytest.mark.slow


def assert_clear(stderr, cause):
    assert "Traceback" not in stderr, stderr
    [line] = [line for line in stderr.splitlines() if line.startswith("roundcrawl: ")]
    assert cause in line
    assert stderr.endswith(f"{line}\n"), stderr


def assert_finishes(mid_round):
    mid_round.run()
    assert sorted(reason for _, _, reason in mid_round.feed()) == ["changed", "gone", *["new"] * 7]
    assert verify(mid_round.store) == []


@contextmanager
def on_small_disk(folder):
    """Move the folder's files to a file system of their own. Yields a function that mounts it with other options."""
    moved = folder.rename(folder.with_name("moved"))
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder], check=False).returncode:
        pytest.skip("this user may not mount a tmpfs")
    try:
        shutil.copytree(moved, folder, dirs_exist_ok=True)
        yield lambda options: subprocess.run(["mount", "-o", f"remount,{options}", folder], check=True)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(folder, but_for):
    (folder / "filler").write_bytes(bytes(shutil.disk_usage(folder).free - but_for))


def test_a_full_disk_stops_the_command_in_one_line(mid_round):
    folder = Path(mid_round.location)
    with on_small_disk(folder):
        fill(folder, but_for=20_000)  # too little for Dagster's database
        assert_clear(mid_round.cli("crawl", status=1).stderr, "disk")
        (folder / "filler").unlink()
        mid_round.cli("crawl")
        assert_finishes(mid_round)


def test_a_disk_that_fills_at_any_point_of_a_round_loses_nothing(mid_round):
    folder, failures = Path(mid_round.location), 0
    with on_small_disk(folder):
        for room in range(0, 2**20, 40_000):
            fill(folder, but_for=room)
            try:
                mid_round.run()
                break
            except StoreError as error:
                assert "No space left" in str(error)
                failures += 1
            finally:
                (folder / "filler").unlink()
        assert failures >= 2
        assert_finishes(mid_round)


def test_a_limit_on_file_size_stops_the_command_in_one_line(mid_round):
    # Under the limit, Python would leave cut-off bytecode files, which break every later import.
    limited = 'ulimit -f 4 && PYTHONDONTWRITEBYTECODE=1 exec "$@"'
    command = ["sh", "-c", limited, "sh", *mid_round.command("reshard", 3)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert_clear(done.stderr, "File too large")
    assert_finishes(mid_round)


def test_a_read_only_store_is_read_but_not_crawled(mid_round):
    logged, folder = len(mid_round.web.log), Path(mid_round.location)
    shutil.rmtree(folder / "tmp")
    with on_small_disk(folder) as remount:
        remount("ro")
        for words in (["crawl"], ["compact"], ["pause"]):
            assert_clear(mid_round.cli(*words, status=1).stderr, "Read-only file system")
        assert len(mid_round.documents()) == 6
        assert verify(mid_round.store) == []
    assert len(mid_round.web.log) == logged


def test_a_newer_format_is_refused_and_left_alone(mid_round):
    store = mid_round.store
    store.blobs.create(commit_key(store.head().number + 1), json.dumps({"format": 99, "tables": {}}).encode())
    files = store.blobs.list("")
    for words in (["crawl"], ["sql", "FROM documents"], ["compact"], ["pause"]):
        assert_clear(mid_round.cli(*words, status=1).stderr, "format 99, which is newer")
    assert store.blobs.list("") == files


def test_losing_dagsters_database_loses_only_run_history(mid_round):
    home = Path(mid_round.location, "dagster")
    mid_round.cli("crawl", "--max-rounds", 1)
    for database in home.rglob("*.db"):
        database.write_bytes(random.Random(1).randbytes(8192))
    assert_clear(mid_round.cli("crawl", status=1).stderr, f"Dagster cannot use its instance in {home}")

    shutil.rmtree(home)
    logged = len(mid_round.web.log)
    mid_round.operator.resume()  # any control makes a round due, and only a round opens the instance
    mid_round.cli("crawl")
    assert len(mid_round.web.log) == logged
    assert_finishes(mid_round)
    with dg.DagsterInstance.from_config(str(home)) as instance:
        assert instance.get_dynamic_partitions("roundcrawl_rounds") == ["000000", "000001", "000002", "000003"]


def test_a_crawl_rides_out_an_s3_that_errs_stalls_and_loses_answers(seaweed, s3_location, tmp_path):
    with serving(two_sites()) as web, proxying(seaweed.endpoint) as proxy:
        crawl = Crawl(web, tmp_path, s3_location)
        direct = crawl.store
        crawl.store = Store.at(s3_location, direct.settings, proxy.client(attempts=5, read_timeout=3))
        for folder in ("commits/", "inbox/", "leases/", "fetch_batch/", "data/pages/", "matched.json", "views.sql"):
            proxy.spoil("PUT", Fault.LOSE_ANSWER, containing=folder)
        proxy.spoil("PUT", Fault.ERROR, containing="data/urls/", times=2)
        proxy.spoil("PUT", Fault.CONFLICT, containing="commits/0000000002")
        proxy.spoil("PUT", Fault.STALL, containing="data/responses/")
        proxy.spoil("GET", Fault.CUT_BODY, containing="data/frontier/")
        proxy.spoil("GET", Fault.ERROR, containing="list-type", times=2)
        proxy.spoil("POST", Fault.LOSE_ANSWER, containing="delete")
        proxy.page_size = 2
        requests = crawl.seed().run()
        assert proxy.pending == []
    crawl.store = direct
    assert set(Counter((request.host, request.target) for request in requests).values()) == {1}
    assert len(crawl.documents()) == 6
    assert_whole(crawl, crawl.documents())


def test_a_batch_pauses_while_s3_is_down_for_longer_than_its_lease_and_loses_nothing(seaweed, s3_location, tmp_path):
    web = Web(delay=0.1, settings={"lease_seconds": 2, "checkpoint_seconds": 0.5, "shards": 1})
    catalogue(web.site("crawled through an outage"), 40)
    with serving(web), proxying(seaweed.endpoint) as proxy, ThreadPoolExecutor(1) as thread:
        crawl = Crawl(web, tmp_path, s3_location).seed()
        crawl.store = Store.at(s3_location, crawl.store.settings, proxy.client(attempts=1))
        crawling = thread.submit(crawl.run)
        wait_until(lambda: len(web.log) > 3 or crawling.done(), interval=0.02)
        proxy.is_down, down_at = True, time.monotonic()
        wait_until(lambda: time.monotonic() > down_at + 4)
        proxy.is_down, up_at = False, time.monotonic()
        crawling.result()
    crawl.configure()  # without the proxy
    assert not [request for request in web.log if down_at + 2 < request.start < up_at]
    assert any(request.start > up_at for request in web.log)
    assert set(Counter(request.target for request in web.log).values()) == {1}
    assert crawl.sql("SELECT count(*) FROM fetches") == [(len(web.log),)]
    assert len(crawl.documents()) == 41
    assert_whole(crawl, crawl.documents())


def test_an_s3_that_stays_down_stops_the_command_in_one_line(seaweed, s3_location, tmp_path):
    with serving(two_sites()) as web, proxying(seaweed.endpoint) as proxy:
        crawl = Crawl(web, tmp_path, s3_location, outage_seconds=0).seed()
        through_proxy = os.environ | {"AWS_ENDPOINT_URL": proxy.endpoint}
        proxy.dropped_headers = {"if-none-match"}
        assert_clear(crawl.cli("crawl", status=1, env=through_proxy).stderr, "does not honour If-None-Match")
        assert web.log == []

        proxy.dropped_headers = set()
        proxy.spoil("PUT", Fault.ERROR, containing="data/pages/", times=100)
        assert_clear(crawl.cli("crawl", status=1, env=through_proxy).stderr, "answered 503")
        crawl.run()
    assert len(crawl.documents()) == 6
    assert_whole(crawl, crawl.documents())


def test_two_crawls_on_one_store_take_turns(tmp_path):
    web = Web(delay=0.05)
    site = catalogue(web.site("crawled twice at once"), 30)
    with serving(web):
        crawl = Crawl(web, tmp_path)
        both = [subprocess.Popen(crawl.command("crawl", site.url()), stderr=subprocess.PIPE) for _ in range(2)]
        said = [process.communicate(timeout=300)[1] for process in both]
    assert [process.returncode for process in both] == [0, 0], said
    assert set(Counter(request.target for request in web.log).values()) == {1}
    assert min(gaps(web.log)) >= web.delay * GAP_TOLERANCE
    assert len(crawl.documents()) == 31
    assert_whole(crawl, crawl.documents())


def test_a_holder_that_was_paused_past_its_lease_neither_fetches_nor_commits(s3_location, tmp_path):
    web = Web(delay=0.1, settings={"lease_seconds": 6, "checkpoint_seconds": 0.5, "shards": 1})
    site = catalogue(web.site("changes hands"), 50)
    with serving(web):
        crawl = Crawl(web, tmp_path, s3_location, contact="https://second.example/").seed()
        command = crawl.command("crawl", "--set", "contact=https://paused.example/")
        with running(command, tmp_path / "paused.log", stop=signal.SIGKILL) as paused:
            wait_until(lambda: len(web.log) > 10, timeout=180)
            paused.send_signal(signal.SIGSTOP)

            def wake_in_mid_batch(request):
                woken_at.append(time.monotonic())
                paused.send_signal(signal.SIGCONT)
                return last_page

            woken_at, (target, last_page) = [], list(site.pages.items())[30]
            site.pages[target] = wake_in_mid_batch
            crawl.run()
            assert paused.wait(120) == 1
    log = (tmp_path / "paused.log").read_text()
    # If it was paused between its look at the lease and a checkpoint, the checkpoint's number stops it instead.
    assert_clear(log, "has taken over shard 0" if "has taken over" in log else "is no longer held")
    # A signal can stop it between its last look at the lease and the request: nothing can fence that one off.
    late = [request for request in web.log if request.start > woken_at[0] and "paused" in request.headers["user-agent"]]
    assert len(late) <= 1
    assert len(crawl.documents()) == 51
    assert_whole(crawl, crawl.documents())


def test_work_under_a_lost_lease_neither_fetches_nor_commits(mid_round):
    store, logged = mid_round.store, len(mid_round.web.log)
    head = store.head()
    with store.blobs.try_lease(leases.CRAWL) as lease:
        late = store.under(lease)
    with Runner(late) as runner, pytest.raises(LeaseLostError):
        runner.run_round()
    assert (len(mid_round.web.log), store.head()) == (logged, head)

    mid_round.run()
    head = store.head()
    with pytest.raises(LeaseLostError):
        upkeep.compact(late)
    assert store.head() == head
