import json
import shutil
from contextlib import chdir
from dataclasses import FrozenInstanceError
from datetime import date, timedelta, timezone
from pathlib import Path

import duckdb
import pytest

import roundcrawl
from roundcrawl.errors import InputError
from roundcrawl.operate.upkeep import compact
from roundcrawl.query.feed import reading
from tests.durability.kept_store import DATA, kept_web
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.town import kettle


def test_replaying_the_feed_gives_the_corpus(town):
    index = {}
    for change in roundcrawl.changes(town.crawl.location, text=True):
        if change.op == "upsert":
            assert index.get(change.doc_id) != (change.url, change.text)
            index[change.doc_id] = change.url, change.text
        else:
            assert (change.url, change.reason, change.text) == (town.news.url("/brief"), "gone", None)
            del index[change.doc_id]
    assert index == {key: (url, text) for key, url, text in town.crawl.sql("SELECT doc_id, url, text FROM documents")}


def test_an_event_has_the_kind_of_its_document(town):
    kinds = {change.url: change.kind for change in roundcrawl.changes(town.crawl.location)}
    assert None not in kinds.values()
    assert set(town.crawl.sql("SELECT url, kind FROM documents")) <= kinds.items()


@pytest.mark.parametrize("at_once", [1, 20_000])
def test_the_feed_resumes_after_any_event(town, monkeypatch, at_once):
    events = list(roundcrawl.changes(town.crawl.location))
    assert [event.cursor for event in events] == sorted({event.cursor for event in events})
    assert len(events) == len(town.documents_before) + 2
    monkeypatch.setattr(reading, "_EVENTS_AT_ONCE", at_once)
    for at in (0, 3, len(events) - 3, len(events) - 2, len(events) - 1):
        assert list(roundcrawl.changes(town.crawl.location, events[at].cursor)) == events[at + 1 :]
    with pytest.raises(FrozenInstanceError):
        events[0].op = "delete"


@pytest.mark.parametrize(("feed", "flags"), [(roundcrawl.changes, []), (roundcrawl.chunk_changes, ["--chunks"])])
def test_the_feed_starts_at_a_time(town, command, feed, flags):
    events = list(feed(town.crawl.location))
    later = [event for event in events if event.round > town.before]
    moment = later[0].committed_at
    for since, expected in [
        (moment, later),
        (moment.replace(tzinfo=None).isoformat(), later),
        (events[-1].committed_at + timedelta(microseconds=1), []),
        (timedelta(days=1), events),
        (date(2020, 1, 1), events),
        ("1d", events),
        ("0s", []),
    ]:
        assert list(feed(town.crawl.location, since=since)) == expected
    elsewhere = moment.astimezone(timezone(timedelta(hours=9))).isoformat()
    printed = command(town.crawl, "changes", "--since", elsewhere, *flags).out.splitlines()
    assert [json.loads(line)["cursor"] for line in printed] == [event.cursor for event in later]
    for since in ("", "yesterday", "-1d", "nand", "1e99d", "2027-13-01"):
        with pytest.raises(InputError, match="is no start time"):
            feed(town.crawl.location, since=since)
    with pytest.raises(InputError, match="only one"):
        feed(town.crawl.location, events[0].cursor, since="1d")


def test_an_event_has_the_text_of_its_own_version_until_that_expires(town, own):
    url = town.shop.url("/kettle")

    def versions():
        return [(each.title, each.text) for each in roundcrawl.changes(own.location, text=True) if each.url == url]

    latest, events = ("Kettle", own.documents()[url]), list(roundcrawl.changes(own.location))
    assert versions() == [("Kettle", town.documents_before[url]), latest]
    own.configure(archive_days=0, grace_seconds=0)
    compact(own.store)
    assert versions() == [(None, None), latest]
    assert list(roundcrawl.changes(own.location)) == events


@pytest.mark.parametrize("cursor", ["", "7", "' OR true --", "00000000-0000000000000000", "99999999-ffffffffffffffff"])
def test_a_bad_cursor_is_refused_at_once(town, command, cursor):
    with pytest.raises(InputError, match="cursor"):
        roundcrawl.changes(town.crawl.location, cursor)
    assert command(town.crawl, "changes", "--after", cursor, status=2).out == ""


def test_the_command_prints_the_same_events(town, command):
    first, *rest = roundcrawl.changes(town.crawl.location, text=True)
    assert "text" not in json.loads(command(town.crawl, "changes").out.splitlines()[0])
    lines = command(town.crawl, "changes", "--after", first.cursor, "--text").out.splitlines()
    assert list(map(json.loads, lines)) == [
        {name: value for name, value in vars(each).items() if name != "diff"}
        | {"committed_at": each.committed_at.isoformat()}
        for each in rest
    ]


def test_a_store_on_s3_is_read_alike(town, tmp_path, s3_location, command):
    remote = Crawl(town.crawl.web, tmp_path, s3_location, **town.crawl.settings)
    for blob in town.crawl.store.blobs.list(""):
        remote.store.blobs.write(blob.key, town.crawl.store.blobs.read(blob.key))
    assert list(roundcrawl.changes(s3_location, text=True)) == list(roundcrawl.changes(town.crawl.location, text=True))
    assert json.loads(command(remote, "status", "--json").out)["documents"] == len(town.crawl.documents())
    assert f"{len(town.crawl.documents())} documents" in command(remote, "export", "parquet", tmp_path / "out").err


FEEDS = [roundcrawl.changes, roundcrawl.chunk_changes]


def last_cursors(location):
    return [list(feed(location))[-1].cursor for feed in FEEDS]


def test_a_restored_store_takes_only_the_cursors_from_before_its_backup(town, own, tmp_path, monkeypatch, command):
    def set_price(price):
        monkeypatch.setitem(town.shop.pages, "/kettle", kettle(price))
        own.operator.recrawl(everything=True)
        own.run()

    monkeypatch.setattr(reading, "_EVENTS_AT_ONCE", 1)
    before = last_cursors(own.location)
    set_price("30")
    lost, under_way = last_cursors(own.location), roundcrawl.changes(own.location)
    next(under_way)
    shutil.rmtree(own.location)
    shutil.copytree(town.crawl.location, own.location)
    set_price("40")

    for feed, good, bad in zip(FEEDS, before, lost, strict=True):
        events = list(feed(own.location, good))
        assert {(event.url, event.round) for event in events} == {(town.shop.url("/kettle"), int(bad[:8]))}
        assert own.sql(f"SELECT cursor FROM {feed.__name__} WHERE cursor > ? ORDER BY 1", good) == [
            (event.cursor,) for event in events
        ]
        assert own.sql(f"FROM {feed.__name__} WHERE cursor = ?", bad) == []
        of_an_older_release = bad[:8] + bad[21:]
        for cursor in (bad, of_an_older_release):
            with pytest.raises(InputError, match=r"restored from.*read the feed from its start"):
                feed(own.location, cursor)
    assert "with no cursor" in command(own, "changes", "--chunks", "--after", lost[1], status=2).err
    with pytest.raises(InputError, match="replaced while its feed was read"):
        list(under_way)


def test_the_cursors_that_an_older_release_issued_stay_good(tmp_path):
    crawl = Crawl(kept_web(), tmp_path)
    with chdir(shutil.copytree(DATA / "store-format-2", tmp_path / "store")), duckdb.connect() as stock:
        stock.execute(Path("views.sql").read_text())
        issued = [stock.sql(f"SELECT max(cursor) FROM {feed.__name__}").fetchall()[0][0] for feed in FEEDS]
    with serving(crawl.web):
        crawl.run()
    compact(crawl.store)
    for feed, cursor in zip(FEEDS, issued, strict=True):
        added = {event.url.rpartition("/")[2] for event in feed(crawl.location, cursor)}
        assert added == {"checkpointed", "planned", "posted"}
