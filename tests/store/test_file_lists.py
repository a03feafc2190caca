"""A commit names a list of files for each shard."""

import os
from pathlib import Path

import pytest

from roundcrawl.errors import StoreError
from roundcrawl.store.manifests import DataFile, FileMerge
from roundcrawl.store.schema import PAGES
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.compaction import with_merges
from roundcrawl.store.upkeep.sweep import sweep
from roundcrawl.store.upkeep.verify import verify


def pages(name, shard):
    key = f"data/pages/00000000-{name}.parquet"
    return DataFile(key=key, table="pages", shard=shard, first_round=0, last_round=0, rows=1, size=1, sha256="")


@pytest.fixture
def store(tmp_path):
    store = Store.at(str(tmp_path))
    store.create()
    add(store, pages("a", 0), pages("b", 1), pages("old", None))
    return store


def add(store, *files):
    return store.commit(lambda head: {"files": [*head.files, *files]})


def lists(store):
    return {blob.key for blob in store.blobs.list("lists/")}


def test_a_shard_that_has_not_changed_keeps_its_list_and_needs_no_other(store):
    before, after = store.head(), add(store, pages("c", 1))
    assert after.lists[0] == before.lists[0] and after.lists[1] != before.lists[1]
    store.blobs.delete([after.lists[1]])
    again = Store.at(store.blobs.location)
    assert again.head().files_of(PAGES, [0]) == [pages("old", None), pages("a", 0)]
    with pytest.raises(StoreError, match=f"{after.lists[1]} is missing"):
        again.head().files_of(PAGES)
    assert verify(again) == [f"{store.where(after.lists[1])} is missing"]


def test_a_list_is_swept_a_while_after_it_was_replaced_and_never_before_its_commit(store):
    first, second, third = store.head(), add(store, pages("c", 1)), add(store, pages("d", 1))
    coming = f"lists/{third.number + 1:010}-001-abc.json"
    store.blobs.write(coming, b"{}")
    for key in lists(store) - {third.lists[1]}:
        os.utime(Path(store.blobs.location, key), (0, 0))
    sweep(store, grace_seconds=0)
    assert lists(store) == {first.lists[0], second.lists[1], third.lists[1], coming}


def test_a_merge_of_a_file_that_has_gone_is_passed_over():
    a, b, c, d, merged = (pages(name, 0) for name in ("a", "b", "c", "d", "merged"))
    merges = [FileMerge(old=[a.key, b.key], new=[merged]), FileMerge(old=[c.key, d.key], new=[pages("late", 0)])]
    assert with_merges([a, b, c], merges) == [c, merged]
