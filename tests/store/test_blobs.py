"""What holds for a store's files wherever they are, and then what is particular to a folder."""

import hashlib
import io
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from roundcrawl.errors import InputError, LeaseLostError, StoreError
from roundcrawl.store.backends.location import open_blobs
from tests.support.programs import running, wait_until


@pytest.fixture
def blobs(store_location):
    return open_blobs(store_location)


def keys(blobs, prefix=""):
    return [blob.key for blob in blobs.list(prefix)]


def parquet(**columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer, row_group_size=5000)
    return buffer.getvalue()


def connect(*stores):
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    connection.execute("set threads = 4")
    for store in stores:
        store.attach(connection)
    return connection


def test_reading_a_new_store_finds_nothing_and_creates_nothing(blobs, tmp_path):
    assert (blobs.read("a"), blobs.list(""), blobs.is_leased("shard")) == (None, [], False)
    with pytest.raises(StoreError, match="data/a is missing"):
        blobs.open("data/a")
    blobs.delete(["data/a"])
    assert list(tmp_path.iterdir()) == []


def test_write_replaces_and_create_does_not(blobs):
    assert blobs.create("a/b", b"first")
    assert not blobs.create("a/b", b"first")
    assert not blobs.create("a/b", b"second")
    assert blobs.read("a/b") == b"first"
    blobs.write("a/b", b"")
    assert blobs.read("a/b") == b""
    with blobs.open("a/b") as file:
        assert file.read() == b""


def test_one_of_many_creators_wins(blobs):
    with ThreadPoolExecutor(8) as pool:
        for key in "ab":
            won = list(pool.map(blobs.create, [key] * 8, [bytes([n]) for n in range(8)]))
            assert won.count(True) == 1
            assert blobs.read(key) == bytes([won.index(True)])


def test_list_shows_whole_files_below_a_folder_in_order(blobs):
    names = ["a-b", "a/b/c", "a/b0", "a/é +%.json", "ab/c"]
    for name in reversed(names):
        blobs.write(name, b"12345")
    blobs.check_writable()
    with blobs.try_lease("shard"):
        assert keys(blobs) == names
    assert keys(blobs, "a/") == names[1:4]
    [blob] = blobs.list("ab/")
    assert blob.size == 5
    assert blob.modified_at == pytest.approx(time.time(), abs=600)
    blobs.delete(iter([*names[1:], "absent"]))
    assert keys(blobs) == names[:1]


@pytest.mark.parametrize("key", ["../outside", "/outside", "a//b", ""])
def test_a_key_cannot_leave_the_store(blobs, key):
    with pytest.raises(StoreError, match="not the name of a file"):
        blobs.write(key, b"")


def test_an_upload_is_taken_over_and_can_be_read_from_any_offset(blobs):
    rng = random.Random(0)
    data = rng.randbytes(1_000_000)
    path = blobs.scratch() / f"upload-{os.getpid()}"
    path.write_bytes(data)
    assert keys(blobs) == []
    blobs.upload("data/file", path)
    assert not path.exists()
    with blobs.open("data/file") as file:
        assert hashlib.file_digest(file, "sha256").digest() == hashlib.sha256(data).digest()
        assert file.seek(-4, io.SEEK_END) == len(data) - 4
        for _ in range(30):
            start, size = rng.randrange(len(data) + 1000), rng.choice([1, 9000, 300_000])
            file.seek(start)
            assert file.read(size) == data[start : start + size]


def test_duckdb_and_pyarrow_read_parquet(blobs):
    rng = random.Random(0)
    texts = [rng.randbytes(40).hex() for _ in range(20_000)]
    for name in "ab":
        blobs.write(f"t/{name}.parquet", parquet(text=texts))
    with blobs.open("t/a.parquet") as file:
        assert pq.read_table(file)["text"].to_pylist() == texts
    connection = connect(blobs, blobs)
    uris = [blobs.uri("t/a.parquet"), blobs.uri("t/b.parquet")]
    rows = connection.cursor().sql("from read_parquet(?)", params=[uris]).to_arrow_reader(1000)
    assert rows.read_all()["text"].to_pylist() == texts * 2
    with pytest.raises((duckdb.Error, StoreError), match=r"t/gone\.parquet"):
        connection.execute("from read_parquet(?)", [[*uris, blobs.uri("t/gone.parquet")]]).fetchall()


def test_duckdb_takes_no_name_for_a_pattern(store_location):
    names = ["ab", "a*", "a?", "a[b]", 'it\'s "a" {b} 100%']
    stores = [open_blobs(f"{store_location}/{name}") for name in names]
    for name, store in zip(names, stores, strict=True):
        store.write(f"{name}.parquet", parquet(name=[name]))
    connection = connect(*stores)
    for name, store in zip(names, stores, strict=True):
        assert connection.execute("from read_parquet(?)", [store.uri(f"{name}.parquet")]).fetchall() == [(name,)]


def test_a_lease_has_one_holder_at_a_time(blobs):
    other = open_blobs(blobs.location)
    with blobs.try_lease("shard-0") as lease:
        lease.check()
        assert other.is_leased("shard-0")
        assert (other.try_lease("shard-0"), blobs.try_lease("shard-0")) == (None, None)
        other.try_lease("shard-1").release()
    with pytest.raises(LeaseLostError):
        lease.check()
    assert not other.is_leased("shard-0")
    with other.try_lease("shard-0"):
        lease.release()
        assert blobs.is_leased("shard-0")


def test_one_of_many_takers_wins(blobs):
    with ThreadPoolExecutor(8) as pool:
        for _ in range(2):
            [lease] = filter(None, list(pool.map(blobs.try_lease, ["shard"] * 8)))
            lease.release()


HOLDER_WITH_WORKER = """
import os, sys, time
from roundcrawl.store.backends.location import open_blobs
lease = open_blobs(sys.argv[1], lease_seconds=2).try_lease("shard")
if os.fork() == 0:
    print("forked", flush=True)
time.sleep(120)
"""


def test_a_lease_ends_with_its_holder_though_a_worker_lives_on(blobs, tmp_path):
    log = tmp_path / "log"
    command = [sys.executable, "-c", HOLDER_WITH_WORKER, blobs.location]
    with running(command, log, ready=lambda: "forked" in log.read_text()) as holder:
        assert blobs.try_lease("shard") is None
        holder.kill()
        wait_until(lambda: not open_blobs(blobs.location).is_leased("shard"), interval=0.3)
        wait_until(lambda: blobs.try_lease("shard")).release()


@pytest.mark.parametrize("location", ["", "gs://bucket", "https://a.example/", "s3://", "s3:/a", "s3://a/b/../c"])
def test_other_locations_are_refused(location):
    with pytest.raises(InputError):
        open_blobs(location)


def test_a_local_store_imports_no_heavy_library(tmp_path):
    code = "import sys, roundcrawl.store.backends.location as m; m.open_blobs('.').list(''); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert {"boto3", "duckdb", "fsspec"}.isdisjoint(modules)


def test_pruning_folders_disturbs_neither_writers_nor_listers(tmp_path):
    blobs = open_blobs(str(tmp_path))

    def churn(name):
        for _ in range(100):
            assert blobs.create(f"a/b/{name}", b"data")
            assert all(blob.size == 4 for blob in blobs.list(""))
            assert blobs.read(f"a/b/{name}") == b"data"
            blobs.delete([f"a/b/{name}"])

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(churn, "xyz"))
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "a", tmp_path / "tmp"]


def test_looking_at_a_lease_does_not_stop_a_taker(tmp_path):
    blobs = open_blobs(str(tmp_path))
    with ThreadPoolExecutor(1) as pool:
        looking = pool.submit(lambda: [blobs.is_leased("shard") for _ in range(2000)])
        while not looking.done():
            blobs.try_lease("shard").release()
    assert len(looking.result()) == 2000


def test_a_write_that_runs_out_of_room_leaves_the_old_file(tmp_path):
    blobs = open_blobs(str(tmp_path))
    blobs.write("a", b"old")
    code = "from roundcrawl.store.backends.location import open_blobs; open_blobs('.').write('a', bytes(5000))"
    done = subprocess.run(
        [sys.executable, "-B", "-c", code],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
    )
    assert f"StoreError: cannot write {tmp_path / 'a'}: File too large" in done.stderr
    assert blobs.read("a") == b"old"
    assert list(blobs.scratch().iterdir()) == []


READER = """
import os
from roundcrawl.store.backends.location import open_blobs
blobs = open_blobs(".")
if os.geteuid() == 0:  # Permissions do not bind root.
    os.setuid(65534)
print(blobs.read("a"), blobs.is_leased("shard"))
blobs.check_writable()
"""


def test_a_read_only_store_can_be_read_and_says_why_it_cannot_be_written():
    with tempfile.TemporaryDirectory() as folder:  # Another user cannot enter tmp_path.
        blobs = open_blobs(folder)
        blobs.write("a", b"data")
        with blobs.try_lease("shard"):
            for path in (Path(folder), *Path(folder).rglob("*")):
                path.chmod(0o555)
            done = subprocess.run([sys.executable, "-c", READER], cwd=folder, capture_output=True, text=True)
    assert done.stdout == "b'data' True\n"
    assert f"StoreError: cannot write in {blobs.location}: Permission denied" in done.stderr


def test_a_file_in_place_of_the_store_is_not_an_empty_store(tmp_path):
    (tmp_path / "file").touch()
    blobs = open_blobs(str(tmp_path / "file"))
    for use in (blobs.check_writable, lambda: blobs.read("a"), lambda: blobs.list(""), lambda: blobs.create("a", b"")):
        with pytest.raises(StoreError, match="Not a directory"):
            use()


def test_old_temporary_files_are_swept(tmp_path):
    scratch = open_blobs(str(tmp_path)).scratch()
    old, new, spilled = (scratch / name for name in ("a" * 32 + ".part", "b" * 32 + ".part", f"spill-{'c' * 32}/1.tmp"))
    spilled.parent.mkdir()
    for path in (old, new, spilled):
        path.touch()
    for path in (old, spilled):
        os.utime(path, (0, 0))
    assert set(open_blobs(str(tmp_path)).scratch().rglob("*")) == {new, spilled.parent}
