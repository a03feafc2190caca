"""`verify` names what is damaged, and nothing reads a damaged file as if it were empty."""

import shutil
from pathlib import Path

import pytest

from roundcrawl.errors import StoreError
from roundcrawl.operate import upkeep
from roundcrawl.query.connection import querying
from roundcrawl.store import parquet, schema
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.store import commit_key
from roundcrawl.store.upkeep.verify import verify


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 3] ^= 0xFF
    path.write_bytes(data)


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def empty(path):
    path.write_bytes(b"")


def path_of(crawl, table):
    return Path(crawl.location, crawl.store.head().files_of(table)[0].key)


def names(problems, path):
    return any(str(path) in problem for problem in problems)


@pytest.mark.parametrize("spoil", [flip, halve, empty, Path.unlink])
def test_every_damaged_data_file_is_named(mid_round, spoil):
    assert verify(mid_round.store) == []
    paths = [Path(mid_round.location, file.key) for file in mid_round.store.head().files]
    paths += Path(mid_round.location).glob("data/*/00000001-*")
    for path in paths:
        spoil(path)
    problems = verify(mid_round.store)
    assert [path for path in paths if not names(problems, path)] == []
    assert len(problems) == len(paths)


@pytest.mark.parametrize("pattern", ["commits/*", "inbox/*", "rounds/00000001/*/000-000000.json"])
def test_every_damaged_manifest_is_named(mid_round, pattern):
    paths = list(Path(mid_round.location).glob(pattern))
    assert len(paths) >= 2
    for path in paths:
        whole = path.read_bytes()
        halve(path)
        assert names(verify(mid_round.store), path)
        path.write_bytes(whole)


@pytest.mark.parametrize("pattern", ["commits/*3.json", "inbox/*recrawl*", "rounds/00000001/fetch_batch/000-000000*"])
def test_a_missing_manifest_is_named(mid_round, pattern):
    [path] = Path(mid_round.location).glob(pattern)
    path.unlink()
    assert names(verify(mid_round.store), path)


def test_the_lost_commit_of_a_compaction_is_named(mid_round):
    upkeep.compact(mid_round.store)
    path = Path(mid_round.store.where(commit_key(mid_round.store.head().number)))
    path.unlink()
    assert names(verify(mid_round.store), path)


@pytest.mark.parametrize("name", ["urls", "fetches", "responses", "pages", "catalog", "changes", "stages", "coverage"])
def test_a_commit_that_leaves_a_file_out_is_noticed(mid_round, name):
    store = mid_round.store
    store.commit(lambda head: {"files": [f for f in head.files if f != head.files_of(schema.TABLES[name])[0]]})
    assert any("lists files in" in problem for problem in verify(store))


@pytest.mark.parametrize("name", ["urls", "fetches", "pages", "changes"])
def test_rows_that_are_held_twice_are_noticed(mid_round, name):
    store, table = mid_round.store, schema.TABLES[name]
    twins = parquet.write(store, table, parquet.read(store, table, store.head().files_of(table)), 0)
    store.commit(lambda head: {"files": [*head.files, *twins]})
    assert names(verify(store), f"data/{name}/")


def test_a_wrong_row_count_is_named(mid_round):
    first, *rest = mid_round.store.head().files
    mid_round.store.commit(lambda _: {"files": [first.model_copy(update={"rows": first.rows + 1}), *rest]})
    assert names(verify(mid_round.store), first.key)


@pytest.mark.parametrize("spoil", [empty, Path.unlink])
@pytest.mark.parametrize("table", [schema.URLS, schema.HOSTS, schema.CATALOG], ids=lambda t: t.name)
def test_a_damaged_file_stops_a_crawl_and_a_query(mid_round, table, spoil):
    head = mid_round.store.head()
    spoil(path := Path(mid_round.location, head.files_of(table)[-1].key))
    with pytest.raises(StoreError, match=path.name):
        mid_round.run()
    with pytest.raises(StoreError, match=path.name), querying(mid_round.store) as connection:
        connection.execute(f"FROM internal.{table.name}").fetchall()
    assert mid_round.store.head() == head


def test_a_block_outlasts_the_loss_of_the_table_of_controls(mid_round):
    mid_round.operator.block("blocked.test")
    mid_round.run()
    path = Path(mid_round.location, mid_round.store.head().files_of(schema.CONTROLS)[-1].key)
    path.unlink()
    assert "blocked.test" in controls_in_force(mid_round.store).blocks
    with pytest.raises(StoreError, match=path.name), querying(mid_round.store) as connection:
        connection.execute("FROM controls").fetchall()


def test_a_compaction_does_not_give_damage_a_good_checksum(mid_round):
    flip(path := path_of(mid_round, schema.FETCHES))
    mid_round.run()
    with pytest.raises(StoreError, match=path.name):
        upkeep.compact(mid_round.store)
    assert names(verify(mid_round.store), path)


def test_a_store_without_its_commits_is_not_taken_for_a_new_one(mid_round):
    shutil.rmtree(Path(mid_round.location, "commits"))
    with pytest.raises(StoreError, match="commits/ are missing"):
        mid_round.seed()
    assert names(verify(mid_round.store), "commits/")


def test_the_command_exits_with_1_and_names_the_file(mid_round):
    assert "whole" in mid_round.cli("verify").stderr
    flip(path := path_of(mid_round, schema.PAGES))
    done = mid_round.cli("verify", status=1)
    assert done.stdout == f"{path} is damaged: its checksum does not match\n"
    assert done.stderr == f"roundcrawl: found 1 problem in {mid_round.location}\n"
