"""A store on an S3 service that errs, stalls, loses answers or ignores conditions."""

import math
import random
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from roundcrawl.errors import LeaseLostError, StoreError
from roundcrawl.operate.controls import Operator
from roundcrawl.rounds.loop import wait_for_work
from roundcrawl.settings import Settings
from roundcrawl.store.backends.location import open_blobs
from roundcrawl.store.backends.s3_bucket import PART_BYTES
from roundcrawl.store.store import Store
from tests.support.fault_proxy import Fault, proxying
from tests.support.programs import free_port, running, wait_until
from tests.support.seaweed import READ_ONLY_KEY


@pytest.fixture
def proxy(seaweed):
    with proxying(seaweed.endpoint) as proxy:
        yield proxy


@pytest.fixture
def blobs(proxy, s3_location):
    return open_blobs(s3_location, proxy.client(), lease_seconds=3)


def why_lost(lease):
    try:
        lease.check()
    except LeaseLostError as error:
        return str(error)
    return None


@pytest.mark.parametrize("fault", [Fault.ERROR, Fault.CONFLICT, Fault.LOSE_ANSWER])
def test_create_tells_its_own_write_from_another_after_a_fault(blobs, proxy, fault):
    for expected in (True, False):
        proxy.spoil("PUT", fault)
        assert blobs.create("commit", b"same") is expected
        assert not proxy.pending
    assert blobs.read("commit") == b"same"


def test_a_body_that_is_cut_off_is_read_again(blobs, proxy):
    blobs.write("a", b"whole body")
    proxy.spoil("GET", Fault.CUT_BODY)
    assert blobs.read("a") == b"whole body"
    proxy.spoil("GET", Fault.CUT_BODY, times=100)
    with pytest.raises(StoreError, match="cannot read"):
        blobs.read("a")


@pytest.mark.parametrize(("fault", "cause"), [(Fault.ERROR, "503.*SlowDown"), (Fault.STALL, "did not answer in time")])
def test_a_lasting_fault_is_an_error_and_never_an_absent_file(proxy, s3_location, fault, cause):
    blobs = open_blobs(s3_location, proxy.client(attempts=1, read_timeout=0.3 if fault is Fault.STALL else 30))
    for method in ("GET", "PUT", "POST"):
        proxy.spoil(method, fault, times=100)
    uses = [blobs.read, blobs.open, blobs.list, blobs.try_lease, blobs.is_leased]
    for use in (*uses, lambda key: blobs.create(key, b""), lambda key: blobs.delete([key])):
        with pytest.raises(StoreError, match=f"{s3_location}.*{cause}"):
            use("a")


@pytest.mark.parametrize("header", ["If-None-Match", "If-Match"])
def test_a_service_that_ignores_a_condition_is_refused(blobs, proxy, header):
    blobs.check_writable()
    proxy.dropped_headers.add(header.lower())
    with pytest.raises(StoreError, match=f"does not honour {header}"):
        blobs.check_writable()


def test_a_store_that_cannot_be_deleted_from_is_refused(blobs, proxy):
    proxy.spoil("POST", Fault.DENY, containing="delete")
    with pytest.raises(StoreError, match=r"cannot delete .*AccessDenied"):
        blobs.check_writable()


def test_keys_that_a_delete_fails_on_are_tried_again(blobs, proxy, s3_location):
    blobs.write("a", b"")
    proxy.spoil("POST", Fault.FAIL_KEYS, times=4)
    with pytest.raises(StoreError, match=r"cannot delete .*InternalError"):
        blobs.delete(["a"])
    patient = open_blobs(s3_location, proxy.client(), outage_seconds=60)
    assert patient.read("a") == b""
    proxy.spoil("POST", Fault.FAIL_KEYS, times=5)
    patient.delete(["a"])
    assert patient.read("a") is None


def test_only_a_service_that_has_answered_is_waited_for_and_only_so_long(proxy, s3_location):
    blobs = open_blobs(s3_location, proxy.client(attempts=1), outage_seconds=0.5)
    proxy.spoil("PUT", Fault.ERROR)
    with pytest.raises(StoreError, match="503"):
        blobs.write("a", b"")
    assert blobs.read("a") is None
    proxy.spoil("PUT", Fault.LOSE_ANSWER)
    assert blobs.create("a", b"")
    proxy.is_down = True
    with pytest.raises(StoreError, match="503"):
        blobs.read("a")


def test_an_idle_crawl_only_lists_the_inbox_and_keeps_its_lease(proxy, s3_location):
    store = Store.at(s3_location, Settings(lease_seconds=1), proxy.client())
    store.create()
    store.blobs.poll_seconds, stop = 0.1, threading.Event()
    with store.blobs.try_lease("crawl") as lease, ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(wait_for_work, store.under(lease), stop, math.inf)
        try:
            wait_until(lambda: sum("inbox" in request for request in proxy.requests) > 8)
            proxy.requests.clear()
            wait_until(lambda: len(proxy.requests) > 15)
            assert all("prefix=" in request and "inbox" in request for request in proxy.requests[:15])
            assert open_blobs(s3_location).is_leased("crawl")
            Operator(Store.at(s3_location)).seed(["https://example.test/"])
            assert waiting.result(30)
        finally:
            stop.set()
        lease.check()


def test_a_missing_bucket_is_not_an_empty_store(s3_location):
    blobs = open_blobs("s3://no-such-bucket/crawl")
    for use in (blobs.read, blobs.open, blobs.list):
        with pytest.raises(StoreError, match="there is no bucket no-such-bucket"):
            use("a")


def test_missing_credentials_are_named(s3_location, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(StoreError, match="no AWS credentials"):
        open_blobs(s3_location).read("a")


def test_a_service_that_is_down_is_named(proxy, s3_location):
    proxy.endpoint = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(StoreError, match=f"cannot connect to {proxy.endpoint}"):
        open_blobs(s3_location, proxy.client(attempts=1)).read("a")


def test_read_only_credentials_can_read(s3_location, monkeypatch):
    with open_blobs(s3_location).try_lease("shard"):
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", READ_ONLY_KEY)
        reader = open_blobs(s3_location)
        assert reader.is_leased("shard")
    with pytest.raises(StoreError, match=r"cannot write .*AccessDenied"):
        reader.check_writable()


def test_listings_and_deletions_are_paged(blobs, proxy):
    names = [f"data/{n}" for n in range(7)]
    for name in names:
        blobs.write(name, b"")
    proxy.page_size = 3
    assert [blob.key for blob in blobs.list("data/")] == names
    assert sum("list-type" in request for request in proxy.requests) == 3
    blobs.delete([*(f"absent/{n}" for n in range(997)), *names])
    assert sum("?delete" in request for request in proxy.requests) == 2
    assert blobs.list("") == []


def test_a_large_file_goes_up_in_parts_and_comes_down_in_few_requests(blobs, proxy, tmp_path):
    data = random.Random(0).randbytes(PART_BYTES + 1000)
    path = tmp_path / "large"
    path.write_bytes(data)
    proxy.spoil("PUT", Fault.ERROR, times=2, containing="partNumber=2")
    with pytest.raises(StoreError, match="503"):
        blobs.upload("large", path)
    assert blobs.list("") == []
    assert proxy.requests[-2].startswith("DELETE")  # The parts are not left to be paid for.

    proxy.spoil("POST", Fault.LOSE_ANSWER, containing="uploadId")
    blobs.upload("large", path)
    assert not proxy.pending
    proxy.requests.clear()
    with blobs.open("large") as file:
        assert b"".join(iter(lambda: file.read(8 * 2**20), b"")) == data
    assert len(proxy.requests) < 6


def test_a_reader_that_is_overtaken_gets_an_error(blobs):
    blobs.write("a", bytes(500_000))
    with blobs.open("a") as file:
        blobs.write("a", b"x" * 500_000)
        with pytest.raises(StoreError, match="replaced"):
            file.read()
        blobs.delete(["a"])
        with pytest.raises(StoreError, match=r"missing|replaced"):
            file.read()


def test_a_lease_outlasts_its_term_through_a_stall_and_a_lost_answer(proxy, s3_location):
    rival = open_blobs(s3_location, lease_seconds=0.1)
    with open_blobs(s3_location, proxy.client(attempts=1), lease_seconds=6).try_lease("shard") as lease:
        proxy.spoil("PUT", Fault.STALL)
        proxy.spoil("PUT", Fault.LOSE_ANSWER)
        past_the_term = time.monotonic() + 6.5
        wait_until(lambda: rival.try_lease("shard") or time.monotonic() > past_the_term, interval=0.3)
        lease.check()
        assert rival.is_leased("shard")
        assert not proxy.pending


def test_a_holder_that_is_cut_off_stops_before_a_rival_starts(blobs, proxy, s3_location):
    rival = open_blobs(s3_location)
    lease = blobs.try_lease("shard")
    proxy.spoil("PUT", Fault.ERROR, times=1000)
    with wait_until(lambda: rival.try_lease("shard")) as taken:
        assert "not renewed in time" in why_lost(lease)
        proxy.pending.clear()
        lease.release()
        assert blobs.is_leased("shard")
        taken.check()


HOLDER = """
import signal, sys
from roundcrawl.store.backends.location import open_blobs
lease = open_blobs(sys.argv[1], lease_seconds=2).try_lease("shard")
print("holding", flush=True)
signal.raise_signal(signal.SIGSTOP)
lease.check()
"""


def test_a_paused_holder_fails_its_first_check(s3_location, tmp_path):
    blobs, log = open_blobs(s3_location), tmp_path / "log"
    with running([sys.executable, "-c", HOLDER, s3_location], log, ready=log.read_text) as holder:
        assert blobs.try_lease("shard") is None
        with wait_until(lambda: blobs.try_lease("shard")) as lease:
            holder.send_signal(signal.SIGCONT)
            assert holder.wait(60) == 1
            assert "LeaseLostError" in log.read_text()
            lease.check()
