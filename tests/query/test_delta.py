import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, Field, write_deltalake
from deltalake.table import TableMerger

from roundcrawl.model.records import DAY
from roundcrawl.operate.upkeep import compact
from roundcrawl.query.connection import connect
from roundcrawl.query.followers import catch_up_followers, is_any_updating
from roundcrawl.query.followers.delta import DELTA_TABLE, batches, merge
from roundcrawl.query.followers.delta.table import storage_options
from roundcrawl.query.followers.update import update
from roundcrawl.rounds.review import Check, review
from roundcrawl.rounds.runner import Runner
from tests.simweb.model import Reply
from tests.support.crawling import Crawl
from tests.support.seaweed import CREDENTIALS
from tests.support.town import kettle, page

COMMITS = [(TableMerger, "execute"), (merge, "write_deltalake")]
COMMITS += [(DeltaTable, name) for name in ("create", "delete", "vacuum", "create_write_transaction")]
KILLED_AFTER_ITS_FIRST_ROWS = """
import os, sys
from roundcrawl.query.exports.delta import export
from roundcrawl.query.followers.delta import batches, merge
from roundcrawl.store.store import Store
write, batches._BATCH_BYTES, batches.ROWS_AT_ONCE = merge.write_deltalake, 1, 5
merge.write_deltalake = lambda *args, **options: (write(*args, **options), os.kill(os.getpid(), 9))
export(Store.at(sys.argv[1]), sys.argv[2], None)
"""


def update_table(store, location):
    return update(store, DELTA_TABLE, location)


def ends_after_commit(step, store, table):
    """Whether an update, in small batches, got as far as that commit to the table. It goes no further."""
    steps = itertools.count()

    def ending(call):
        def wrapped(*args, **options):
            result = call(*args, **options)
            return sys.exit() if next(steps) == step else result

        return wrapped

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in COMMITS:
            patch.setattr(owner, name, ending(getattr(owner, name)))
        patch.setattr(batches, "_BATCH_BYTES", 1)
        patch.setattr(batches, "ROWS_AT_ONCE", 4)
        try:
            update_table(store, str(table))
        except SystemExit:
            return True
    return False


def by_url(rows):
    return {row["url"]: row for row in rows}


def assert_equals_documents(crawl, table, added=()):
    with connect(crawl.store) as connection:
        expected = connection.sql("SELECT * EXCLUDE (last_checked_at) FROM documents").to_arrow_table()
    found = pa.table(DeltaTable(table, storage_options=storage_options(str(table))).scan()).drop_columns(list(added))
    assert (len(found), by_url(found.to_pylist())) == (len(expected), by_url(expected.to_pylist()))
    frame = polars.read_delta(str(table), storage_options=storage_options(str(table))).drop(added)
    assert by_url(frame.to_dicts()) == by_url(polars.from_arrow(expected).to_dicts())


def change_feed(table, after):
    rows = pa.table(DeltaTable(table).load_cdf(after + 1)).to_pylist()
    return sorted((row["_change_type"], row["url"]) for row in rows if row["_change_type"] != "update_preimage")


def stored_words(table):
    files = [path for path in Path(table).rglob("*") if path.is_file()]
    parquets = (str(pq.read_table(path).to_pylist()) for path in files if path.suffix == ".parquet")
    return " ".join([*parquets, *(path.read_text() for path in files if path.suffix == ".json")])


def change_the_shop(town, own, monkeypatch):
    """Returns what the change data feed should say."""
    monkeypatch.setitem(town.shop.pages, "/kettle", kettle("30"))
    monkeypatch.setitem(town.shop.pages, "/teapot", Reply(status=410))
    monkeypatch.setitem(town.shop.pages, "/mug", page("Mug", "mug"))
    own.operator.recrawl(everything=True)
    own.seed(town.shop.url("/mug")).run()
    kinds = {"delete": "/teapot", "insert": "/mug", "update_postimage": "/kettle"}
    return [(kind, town.shop.url(path)) for kind, path in kinds.items()]


def purge(crawl, host):
    with Runner(crawl.store) as runner:
        runner.settle(crawl.operator.purge(host))


def test_the_table_follows_each_round_and_a_purge(town, own, tmp_path, monkeypatch, command):
    table = tmp_path / "it's a table"
    assert "Wrote 8 changes" in command(own, "export", "delta", table).err
    assert_equals_documents(own, table)
    loaded = DeltaTable(table).version()
    assert update_table(own.store, str(table)).version == loaded

    own.configure(delta_table=str(table))
    expected = change_the_shop(town, own, monkeypatch)
    assert_equals_documents(own, table)
    assert change_feed(table, loaded) == expected

    changed, news = DeltaTable(table).version(), sorted(url for url in own.documents() if town.news.host in url)
    assert "Wetter" in stored_words(table)
    assert "is up to date" in command(own, "purge", f"*.{town.news.host}", "--reason", "asked").err
    assert_equals_documents(own, table)
    assert change_feed(table, changed) == [("delete", url) for url in news]
    assert "Wetter" not in stored_words(table)
    assert "Kettle" in stored_words(table)


def test_a_kill_after_any_commit_loses_and_doubles_nothing(town, own, tmp_path, monkeypatch):
    def killed_at_each_step(before):
        for step in itertools.count():
            table = tmp_path / f"table-{bool(before)}-{step}"
            if before:
                shutil.copytree(before, table)
            if not ends_after_commit(step, own.store, table):
                assert step > 3
                return
            update_table(own.store, str(table))
            assert_equals_documents(own, table)
            yield table

    table = tmp_path / "killed"
    killed = subprocess.run([sys.executable, "-c", KILLED_AFTER_ITS_FIRST_ROWS, own.location, table], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert 0 < update_table(own.store, str(table)).upserts < len(own.documents())
    for each in [table, *killed_at_each_step(None)]:
        assert change_feed(each, -1) == [("insert", url) for url in sorted(own.documents())]
    loaded, news = DeltaTable(table).version(), [("delete", url) for url in own.documents() if town.news.host in url]
    expected = sorted(change_the_shop(town, own, monkeypatch) + news)
    purge(own, town.news.host)
    own.configure(archive_days=0, grace_seconds=0)
    compact(own.store)
    for each in killed_at_each_step(table):
        assert "Wetter" not in stored_words(each)
        assert change_feed(each, loaded) == expected


def test_a_table_on_s3(town, own, s3_location):
    update_table(own.store, s3_location)
    purge(own, town.news.host)
    assert update_table(own.store, s3_location).deletes == 2
    assert_equals_documents(own, s3_location)


def restore(town, own):
    shutil.rmtree(own.location)
    shutil.copytree(town.crawl.location, own.location)


def test_a_table_that_is_ahead_of_a_restored_store_is_loaded_again(town, own, tmp_path):
    purge(own, town.news.host)
    update_table(own.store, str(tmp_path / "table"))
    restore(town, own)
    update_table(own.store, str(tmp_path / "table"))
    assert_equals_documents(own, tmp_path / "table")


def test_the_rows_of_a_killed_update_go_if_a_restore_undoes_their_round(town, own, tmp_path, monkeypatch):
    update_table(own.store, str(tmp_path / "before"))
    change_the_shop(town, own, monkeypatch)
    purge(own, town.news.host)
    tables = [tmp_path / "new"]
    for step in itertools.count(2):
        shutil.rmtree(tables[0], ignore_errors=True)
        assert ends_after_commit(step, own.store, tables[0])
        if "/mug" in stored_words(tables[0]):
            break
    assert DeltaTable(tables[0]).transaction_version("roundcrawl-round") is None
    for step in itertools.count():
        tables.append(shutil.copytree(tmp_path / "before", tmp_path / f"table-{step}"))
        if not ends_after_commit(step, own.store, tables[-1]):
            break
    restore(town, own)
    for step, table in enumerate(tables):
        ends_after_commit(1 + step % 3, own.store, table)  # while it is loaded anew
        update_table(own.store, str(table))
        assert_equals_documents(own, table)


def test_a_purge_reaches_the_text_of_a_host_that_a_restore_has_lost(town, tmp_path, command):
    crawl, table = Crawl(town.crawl.web, tmp_path, **town.crawl.settings), str(tmp_path / "table")
    crawl.store.create()
    shutil.copytree(crawl.location, tmp_path / "backup")
    crawl.seed(town.news.url()).run()
    update_table(crawl.store, table)
    shutil.rmtree(crawl.location)
    shutil.copytree(tmp_path / "backup", crawl.location)
    assert "Wetter" in stored_words(table)
    command(crawl, "purge", town.news.host, "--reason", "asked", status=1)  # the store itself has nothing to delete
    assert "Wetter" not in stored_words(table)


def test_columns_that_users_add_stay_theirs(town, own, tmp_path, monkeypatch):
    location, added = str(tmp_path / "table"), ["My note", "round"]  # `pages` has a column of the second name
    update_table(own.store, location)
    DeltaTable(location).alter.add_columns([Field(name, "string") for name in added])
    untouched = shutil.copytree(location, tmp_path / "untouched")
    DeltaTable(location).update({"`My note`": "title", "round": "'first'"})
    change_the_shop(town, own, monkeypatch)
    purge(own, town.news.host)
    for table in (location, untouched):
        update_table(own.store, str(table))
        assert "Wetter" not in stored_words(table)
        assert_equals_documents(own, table, added)
    rows = by_url(pa.table(DeltaTable(location).scan()).to_pylist())
    assert [rows[town.shop.url("/kettle")][name] for name in added] == ["Kettle", "first"]
    assert [rows[town.shop.url("/mug")][name] for name in added] == [None, None]
    restore(town, own)
    update_table(own.store, location)
    assert_equals_documents(own, location, added)


def test_an_older_table_gains_columns_but_for_those_that_users_have(town, own, tmp_path, monkeypatch):
    location, create = str(tmp_path / "table"), DeltaTable.create

    def create_older(uri, schema, **options):
        older = [field for field in schema if not field.metadata]
        return create(uri, pa.schema([*older, pa.field("tags", pa.int64()), pa.field("Kind", pa.string())]), **options)

    monkeypatch.setattr(DeltaTable, "create", create_older)
    update_table(own.store, location)
    DeltaTable(location).update({"tags": "7"})
    change_the_shop(town, own, monkeypatch)
    update_table(own.store, location)
    kettle = by_url(pa.table(DeltaTable(location).scan()).to_pylist())[town.shop.url("/kettle")]
    assert (kettle["tags"], kettle["Kind"], kettle["authors"], kettle["modified_at"]) == (7, None, [], None)
    assert "kind" not in kettle


def test_the_change_data_is_deleted_after_the_retention(town, own, tmp_path, monkeypatch):
    table = tmp_path / "table"
    update_table(own.store, str(table))
    loaded, expected = DeltaTable(table).version(), change_the_shop(town, own, monkeypatch)
    update_table(own.store, str(table))
    assert change_feed(table, loaded) == expected
    old, changed = list(table.glob("_change_data/*")), DeltaTable(table).version()
    for path in table.rglob("*"):
        if "_delta_log" not in path.parts:
            os.utime(path, (time.time() - 8 * DAY,) * 2)
    monkeypatch.setitem(town.shop.pages, "/kettle", kettle("40"))
    own.operator.recrawl(everything=True)
    own.run()
    update_table(own.store, str(table))
    assert {path.exists() for path in old} == {False}
    assert list(table.glob("_roundcrawl/**/writer*"))
    assert change_feed(table, changed) == [("update_postimage", town.shop.url("/kettle"))]
    assert_equals_documents(own, table)


@pytest.mark.parametrize("endpoint_in_profile", [False, True])
def test_a_table_on_s3_takes_the_profile(own, seaweed, tmp_path, monkeypatch, endpoint_in_profile):
    """deltalake ignores AWS_EC2_METADATA_DISABLED, so both of its clients for that service are pointed to a mock."""
    asked, location = [], seaweed.new_location()

    class Metadata(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        def do_PUT(self):
            self.do_GET()

    profile = {name.lower(): value for name, value in CREDENTIALS.items()} | {"region": "eu-north-1"}
    variables = {"AWS_PROFILE": "lake", "AWS_CONFIG_FILE": str(tmp_path / "config")}
    if endpoint_in_profile:
        profile["endpoint_url"] = seaweed.endpoint
    else:
        variables["AWS_ENDPOINT_URL"] = seaweed.endpoint
    (tmp_path / "config").write_text("[profile lake]\n" + "".join(f"{key} = {profile[key]}\n" for key in profile))
    with HTTPServer(("127.0.0.1", 0), Metadata) as mock, monkeypatch.context() as patch:
        for name in ("AWS_METADATA_ENDPOINT", "AWS_EC2_METADATA_SERVICE_ENDPOINT"):
            patch.setenv(name, f"http://127.0.0.1:{mock.server_port}")
        for name in (*CREDENTIALS, "AWS_DEFAULT_REGION"):
            patch.delenv(name)
        for name, value in variables.items():
            patch.setenv(name, value)
        options = storage_options(location)  # checked first, since without the endpoint deltalake would go to AWS
        assert (options["AWS_ENDPOINT_URL"], options["AWS_REGION"]) == (seaweed.endpoint, "eu-north-1")
        Thread(target=mock.serve_forever, args=[0.01]).start()
        try:
            assert update_table(own.store, location).upserts == len(own.documents())
        finally:
            mock.shutdown()
    assert asked == []


def test_a_purge_reaches_every_exported_table_even_after_a_restore(town, own, tmp_path, command):
    first, second, deleted, replaced = tables = [tmp_path / name for name in ("first", "second", "deleted", "replaced")]
    for table in tables:
        command(own, "export", "delta", table)
    restore(town, own)
    shutil.rmtree(deleted)
    shutil.rmtree(replaced)
    write_deltalake(replaced, pa.table({"host": [town.news.host]}))
    said = command(own, "purge", town.news.host, "--reason", "asked").err
    for table in (first, second):
        assert f"{table} is up to date" in said
        assert "Wetter" not in stored_words(table)
        assert_equals_documents(own, table)
    assert f"no longer at {deleted}" in said
    assert (deleted.exists(), DeltaTable(replaced).version()) == (False, 0)


def test_a_store_from_elsewhere_names_its_tables_and_opens_none(town, own, tmp_path, command):
    table = tmp_path / "table"
    command(own, "export", "delta", table)
    command(own, "backup", tmp_path / "received")
    received, version = Crawl(town.crawl.web, tmp_path, str(tmp_path / "received")), DeltaTable(table).version()
    said = command(received, "purge", town.news.host, "--reason", "asked", status=1).err
    assert f"{str(table)!r} was exported by another user, or from another copy" in said
    assert DeltaTable(table).version() == version
    assert len(received.documents()) == 6

    command(received, "export", "delta", table)
    assert "is up to date" in command(received, "purge", town.shop.host, "--reason", "asked").err
    assert_equals_documents(received, table)


def test_a_folder_of_anything_else_is_left_alone(town, own, tmp_path, command, monkeypatch):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes.txt").write_text("mine")
    assert "holds other files" in command(own, "export", "delta", tmp_path / "mine", status=2).err
    assert [path.name for path in (tmp_path / "mine").iterdir()] == ["notes.txt"]
    other = Crawl(town.crawl.web, tmp_path, str(tmp_path / "other")).seed()
    assert "Wrote 0 changes" in command(other, "export", "delta", tmp_path / "table").err
    assert "not made from this store" in command(own, "export", "delta", tmp_path / "table", status=2).err
    assert "--where" in command(own, "export", "delta", tmp_path / "new", "--where", "true", status=2).err
    assert "s3://bucket/prefix" in command(own, "export", "delta", "gs://bucket", status=2).err

    own.configure(delta_table=str(tmp_path / "mine"))
    said = command(own, "purge", town.news.host, "--reason", "asked", status=1).err
    assert f"still has the text, until `roundcrawl export delta` succeeds: {tmp_path / 'mine'} holds other" in said
    assert "holds other files" in review(own.store, own.store.head()).faults[Check.DELTA][0]
    assert json.loads(command(own, "status", "--json").out)["documents"] == 6


def test_a_path_that_deltalake_would_misread_is_refused(own, tmp_path, command):
    for misread in ("%20", "%41", "[", "]", "|", "\\"):
        said = command(own, "export", "delta", tmp_path / f"lake/a{misread}b", status=2).err
        assert f"cannot use a path with {misread} in it" in said
    assert not list((tmp_path / "lake").rglob("_delta_log"))
    command(own, "export", "delta", tmp_path / "lake/100% of é#?")
    assert DeltaTable(tmp_path / "lake/100% of é#?").count() == len(own.documents())


def test_the_check_says_why_the_table_is_behind_and_writes_nothing(town, own, tmp_path, monkeypatch):
    def faults():
        before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*") if path.is_file()}
        found = review(own.store, own.store.head()).faults[Check.DELTA]
        assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*") if path.is_file()} == before
        return "; ".join(found)

    def full_disk(*_, **__):
        during_update.append((is_any_updating(own.store), faults()))
        raise OSError("the disk is full")

    table, during_update = tmp_path / "table", []
    own.configure(delta_table=str(table))
    assert ("is behind the store" in faults(), table.exists()) == (True, False)
    with monkeypatch.context() as patch:
        patch.setattr(merge, "write_deltalake", full_disk)
        assert "the disk is full" in catch_up_followers(own.store)[0]
    assert (during_update, is_any_updating(own.store)) == ([(True, "")], False)
    assert faults() == f"cannot update the Delta table {table}: the disk is full"
    assert (catch_up_followers(own.store), faults()) == ([], "")

    del own.settings["delta_table"]
    own.configure()
    change_the_shop(town, own, monkeypatch)
    own.configure(delta_table=str(table))
    assert "is behind the store" in faults()
    update_table(own.store, str(table))
    assert faults() == ""
    restore(town, own)
    assert "is behind the store" in faults()


def test_rows_are_sorted_through_a_file(monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_BYTES", 1)
    changed = [
        pa.record_batch({"url": list(urls), "part": [ord(url) // 3 for url in urls]}) for urls in ("gbe", "dfac")
    ]
    assert pa.Table.from_batches(batches.in_url_order(changed)).to_pydict() == {"url": list("abcdefg")}


@pytest.mark.parametrize(
    ("spans", "cuts"),
    [
        ([("a", "c"), ("d", "f"), ("g", "h")], ["d", "g"]),
        ([("a", "z"), ("b", "z"), ("c", "z"), ("d", "z")], ["b"]),
    ],
)
def test_merges_are_cut_where_few_files_reach_across(spans, cuts):
    files = [{"min.url": first, "max.url": last, "size_bytes": 2**23} for first, last in spans]
    assert batches.merge_cuts(files) == cuts
    changed = pa.record_batch({"url": list("abdg")})
    parts = ["".join(rows["url"].to_pylist()) for rows in batches.split_at([changed[:1], changed[1:]], ["d", "g"])]
    assert parts == ["ab", "d", "g"]
