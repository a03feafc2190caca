"""One site is edited at random for several rounds. The feed is judged against the view after each."""

import json
import random
import shutil
from pathlib import Path

import pytest

import roundcrawl
from roundcrawl.errors import InputError
from roundcrawl.operate.upkeep import compact, reprocess
from roundcrawl.query.feed import reading
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.upkeep.verify import verify
from tests.durability.kept_store import DATA, kept_web
from tests.simweb.model import Reply, Web
from tests.simweb.pages import prose
from tests.simweb.server import serving
from tests.support.chunks import assert_adds_up
from tests.support.crawling import Crawl

PATHS = ["/ant", "/bee", "/cow", "/dog", "/eel", "/fox"]


def block(rng):
    key = rng.random()
    return rng.choice(
        [
            *[prose(str(key), 1)] * 4,
            f'<h2 id="s{key}">Part {key}</h2>',
            f"<h3>Detail {key}</h3>",
            "<h3>Note</h3><p>The same note is in several places.</p>",
            f"<pre># code\n\nprint({key})</pre>",
            "<table><tr><th>Key<th>Value" + "".join(f"<tr><td>{key}<td>{row}" for row in range(30)) + "</table>",
        ]
    )


def edit(rng, pages):
    path = rng.choice(PATHS)
    blocks, step = pages[path], rng.randrange(7)
    if blocks is None or step == 0:
        pages[path] = [block(rng) for _ in range(15)] if blocks is None else None
    elif step == 1:
        pages[path] = list(pages[rng.choice(PATHS)] or blocks)  # a copy, which a later edit may promote
    elif step < 4:
        blocks.insert(rng.randrange(len(blocks)), blocks.pop(rng.randrange(len(blocks))))
    else:
        blocks[rng.randrange(len(blocks))] = block(rng)


def view(crawl):
    return {key: tuple(rest) for key, *rest in crawl.sql("SELECT chunk_id, url, headings, link, markdown FROM chunks")}


def replay(index, events, is_whole=False):
    index = dict(index)
    for event in events:
        if event.op == "delete":
            del index[event.chunk_id]
        else:
            content = (event.url, event.headings, event.link, event.markdown)
            assert index.get(event.chunk_id) != content or not is_whole, "sent twice"
            index[event.chunk_id] = content
    return index


def assert_chunks_are_the_documents(crawl):
    documents = dict(crawl.sql("SELECT url, markdown FROM documents"))
    chunks = dict(crawl.sql("SELECT url, list(markdown ORDER BY position) FROM chunks GROUP BY url"))
    assert chunks.keys() == documents.keys()
    for url, markdown in documents.items():
        assert_adds_up(chunks[url], markdown, crawl.store.settings.chunk_characters)


def test_replaying_the_feed_from_any_cursor_gives_the_view(tmp_path, monkeypatch, command):
    rng, web = random.Random(7), Web(delay=0, settings={"shards": 2})
    site, pages = (
        web.site("a manual"),
        {path: [block(random.Random(path + str(n))) for n in range(15)] for path in PATHS},
    )
    rules = [{"host": "*", "keep": ["main"]}]
    with serving(web):
        crawl = Crawl(
            web, tmp_path, extractor="blocks", site=rules, chunk_characters=700, hold_days=0, linger_seconds=0
        )
        crawl.seed(*map(site.url, PATHS))
        for _ in range(7):
            for path, blocks in pages.items():
                html = f"<title>Manual</title><main><h1>Manual</h1>{''.join(blocks or ())}</main>"
                site.pages[path] = Reply(html, 200 if blocks else 410)
            crawl.operator.recrawl(map(site.url, PATHS))
            crawl.run()
            assert_chunks_are_the_documents(crawl)
            for _ in range(4):
                edit(rng, pages)
    assert {"new", "changed", "gone", "copy", "promoted"} <= {reason for _, _, reason in crawl.feed()}

    crawl.configure(chunk_characters=1200)
    before = view(crawl)
    with Runner(crawl.store) as runner:
        reprocess(runner, crawl.operator)
    assert_chunks_are_the_documents(crawl)
    assert len(view(crawl)) < len(before)
    assert view(crawl).keys() & before.keys()

    events, final = list(roundcrawl.chunk_changes(crawl.location)), view(crawl)
    assert replay({}, events, is_whole=True) == final
    listed = crawl.sql("SELECT cursor, op, chunk_id FROM chunk_changes ORDER BY cursor")
    assert [(event.cursor, event.op, event.chunk_id) for event in events] == listed
    monkeypatch.setattr(reading, "_EVENTS_AT_ONCE", 10)
    for at in [*rng.sample(range(len(events)), 5), len(events) - 1]:
        assert list(roundcrawl.chunk_changes(crawl.location, events[at].cursor)) == events[at + 1 :]
    lines = command(crawl, "changes", "--chunks", "--after", events[-2].cursor).out.splitlines()
    assert list(map(json.loads, lines)) == [vars(events[-1]) | {"committed_at": events[-1].committed_at.isoformat()}]

    crawl.configure(archive_days=0, grace_seconds=0)
    compact(crawl.store)
    expired = list(roundcrawl.chunk_changes(crawl.location))
    assert any(event.op == "upsert" and event.markdown is None for event in expired)
    for at in range(len(events)):
        assert replay(replay({}, events[:at]), expired[at:]) == final

    with Runner(crawl.store) as runner:
        runner.settle(crawl.operator.purge(site.host))
    purged = list(roundcrawl.chunk_changes(crawl.location))
    assert replay({}, purged) == view(crawl) == {}
    assert {(event.markdown, event.headings) for event in purged} == {(None, None)}
    assert not any(Path(crawl.location).glob("data/chunks/*"))
    assert verify(crawl.store) == []


def test_a_cursor_of_the_other_feed_or_of_none_is_refused(town):
    of_documents, of_chunks = town.crawl.cursor(), next(roundcrawl.chunk_changes(town.crawl.location)).cursor
    for feed, cursor, cause in [
        (roundcrawl.chunk_changes, of_documents, "other feed"),
        (roundcrawl.changes, of_chunks, "other feed"),
        (roundcrawl.chunk_changes, f"{of_documents}-ffffff", "has no cursor"),
        (roundcrawl.chunk_changes, "", "not a cursor"),
    ]:
        with pytest.raises(InputError, match=cause):
            feed(town.crawl.location, cursor)


def test_a_store_of_format_1_gets_its_chunks_from_reprocess(tmp_path, command):
    shutil.copytree(DATA / "store-format-1", tmp_path / "store")
    crawl = Crawl(kept_web(), tmp_path)
    assert crawl.sql("FROM chunks") == crawl.sql("FROM records") == []
    assert "roundcrawl reprocess" in command(crawl, "changes", "--chunks").err
    diffs = [json.loads(line)["diff"] for line in command(crawl, "changes", "--diff").out.splitlines()]
    assert any("\n+" in diff for diff in diffs if diff)
    assert f"Wrote {len(crawl.documents())} changes" in command(crawl, "export", "delta", tmp_path / "table").err
    with Runner(crawl.store) as runner:
        reprocess(runner, crawl.operator)
    assert_chunks_are_the_documents(crawl)
    assert replay({}, roundcrawl.chunk_changes(crawl.location)) == view(crawl)
