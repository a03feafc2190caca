"""A table that is only declared is committed, compacted, expired, purged and verified like any other."""

import time
from pathlib import Path
from unittest.mock import patch

import pyarrow.parquet as pq
import pytest

from roundcrawl.operate.controls import Operator
from roundcrawl.operate.upkeep import compact
from roundcrawl.query.connection import connect
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings import Settings
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import FETCHED_AT, HOST, ROUND, SHARD, TABLES, URL_ID, Column, Expiry, Retention, Table
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.verify import verify

COLUMNS = (URL_ID, HOST, FETCHED_AT, Column("summary", "VARCHAR", "A summary of the page."), SHARD, ROUND)
HOSTS = {1: "gone.example", 2: "kept.example"}  # by url_id


@pytest.fixture(autouse=True)
def _forget_new_tables():
    with patch.dict(TABLES):
        yield


def run_round(store, table, summaries):
    """A round in which extracted_links also writes these summaries, given by url_id."""
    publish = OpenRound.publish

    def publish_with_summaries(round_, stage, files, *others, **named):
        if stage is Stage.LINKS:
            rows = [{"url_id": key, "host": HOSTS[key], "summary": text} for key, text in summaries.items()]
            rows = to_arrow(table, rows, fetched_at=time.time(), shard=0, round=round_.number)
            files = [*files, *parquet.write(store, table, rows, round_.number, by_shard=True)]
        publish(round_, stage, files, *others, **named)

    with patch.object(OpenRound, "publish", publish_with_summaries), Runner(store) as runner:
        runner.run_round(fetching=False)


def files_on_disk(store):
    return list(Path(store.blobs.location, "data", "summaries").glob("*.parquet"))


def on_disk(store):
    texts = (text for path in files_on_disk(store) for text in pq.read_table(path)["summary"].to_pylist())
    return sorted(filter(None, texts))


def queried(store):
    with connect(store) as connection:
        return sorted(
            text for (text,) in connection.execute("SELECT summary FROM internal.summaries").fetchall() if text
        )


@pytest.mark.parametrize("page_text", [True, ("summary",)], ids=["its rows are text", "a column is text"])
def test_a_new_table_with_text_goes_through_its_whole_life(tmp_path, page_text):
    table = Table("summaries", "", COLUMNS, written_by=(Stage.LINKS,), retention=Retention.ARCHIVE, page_text=page_text)
    store = Store.at(str(tmp_path), Settings(shards=1, grace_seconds=0))
    store.create()

    run_round(store, table, {1: "gone, first", 2: "kept, first"})
    run_round(store, table, {1: "gone, second", 2: "kept, second"})
    versions = ["gone, first", "gone, second", "kept, first", "kept, second"]
    assert (queried(store), len(files_on_disk(store))) == (versions, 2)

    compact(store)
    assert (queried(store), len(files_on_disk(store))) == (versions, 1)

    compact(store.with_settings(Settings(shards=1, grace_seconds=0, archive_days=0)))
    assert queried(store) == on_disk(store) == ["gone, second", "kept, second"]

    Operator(store, "tester", "a takedown").purge(HOSTS[1])
    run_round(store, table, {1: "gone, from the round of the purge"})
    assert queried(store) == on_disk(store) == ["kept, second"]

    assert verify(store) == []
    [path] = [path for path in files_on_disk(store) if "kept, second" in pq.read_table(path)["summary"].to_pylist()]
    path.write_bytes(path.read_bytes()[:-1])
    [problem] = verify(store)
    assert f"{path.name} is damaged" in problem


def test_a_purge_reaches_the_replaced_rows_of_a_table_with_a_key(tmp_path):
    lifecycle = {"written_by": (Stage.LINKS,), "retention": Retention.LATEST, "page_text": True}
    table = Table("summaries", "", COLUMNS, **lifecycle, key="url_id", sharded=True)
    store = Store.at(str(tmp_path), Settings(shards=1))
    store.create()
    run_round(store, table, {1: "gone, first", 2: "kept, first"})
    run_round(store, table, {2: "kept, second"})

    Operator(store, "tester", "a takedown").purge(HOSTS[1])
    run_round(store, table, {})

    assert on_disk(store) == ["kept, first", "kept, second"]
    assert queried(store) == ["kept, second"]


def test_a_key_that_has_expired_goes_with_all_its_rows(tmp_path):
    lifecycle = {"written_by": (Stage.LINKS,), "retention": Retention.LATEST, "page_text": True}
    expiry = Expiry("summary = 'ended' AND epoch(fetched_at) <= $now")
    table = Table("summaries", "", COLUMNS, **lifecycle, key="url_id", sharded=True, expiry=expiry)
    store = Store.at(str(tmp_path), Settings(shards=1, grace_seconds=0))
    store.create()
    run_round(store, table, {1: "ended", 2: "first"})
    compact(store)
    assert on_disk(store) == ["first"]

    run_round(store, table, {1: "begun again", 2: "ended"})
    compact(store)
    assert queried(store) == on_disk(store) == ["begun again"]


def test_a_declaration_that_could_not_be_purged_is_refused():
    lifecycle = {"written_by": (Stage.LINKS,), "retention": Retention.FOREVER}
    with pytest.raises(TypeError, match="page_text"):
        Table("summaries", "", COLUMNS, **lifecycle)
    with pytest.raises(ValueError, match="needs the columns host"):
        Table("summaries", "", COLUMNS[2:], **lifecycle, page_text=True)
    with pytest.raises(ValueError, match="declared twice"):
        Table("pages", "", COLUMNS, **lifecycle, page_text=False)
