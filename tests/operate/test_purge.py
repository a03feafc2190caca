import os
import signal
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import roundcrawl
from roundcrawl.operate.upkeep import compact
from roundcrawl.query.explain import explain
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import RESPONSES
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, home
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.programs import running, wait_until

MARKER = "quince marmalade affidavit"


def marked(key, links=()):
    lead = f'<p>It speaks of the {MARKER}, <a href="/">{MARKER}</a>.</p>'
    lead += f'<script type="application/ld+json">{{"@type": "Recipe", "name": "{MARKER}"}}</script>'
    return Reply(
        article(key, links, lead=lead).replace("<title>", f"<title>{MARKER} "),
        headers={"X-About": MARKER, "ETag": f'"{MARKER} {key}"'},
    )


def holders(location):
    """The files that hold the marker, with Parquet decoded."""

    def content(path):
        data = path.read_bytes()
        is_parquet = data.startswith(b"PAR1") and data.endswith(b"PAR1")
        return repr(pq.ParquetFile(path).read().to_pylist()).encode() if is_parquet else data

    return [path for path in Path(location).rglob("*") if path.is_file() and MARKER.encode() in content(path)]


@pytest.fixture
def web():
    web = Web(delay=0.001)
    gone, other = web.site("purged", name="gone.example"), web.site("kept", name="other.example")
    home(other, ["/a"])
    gone.pages |= {"/": marked("front", ["/a", "/wire"]), "/a": marked("a"), "/wire": Reply(article("wire"))}
    with serving(web):
        yield web


def test_a_purge_leaves_nothing_of_the_host_and_a_copy_takes_over(web, tmp_path, command):
    gone, other = web.sites.values()
    crawl = Crawl(web, tmp_path).seed()
    crawl.run()
    gone.pages["/a"], other.pages["/wire"] = marked("a, revised"), gone.pages["/wire"]
    other.pages["/a"] = Reply(article("other, revised", ["/wire"]))
    crawl.operator.recrawl(everything=True)
    crawl.run()
    compact(crawl.store)  # the files that it replaces stay for their grace period
    assert crawl.sql("SELECT url, copy_of FROM duplicates") == [(other.url("/wire"), gone.url("/wire"))]
    committed = {Path(crawl.location, file.key) for file in crawl.store.head().files}
    assert set(holders(crawl.location)) > committed.intersection(holders(crawl.location)) > set()
    cursor, requests, kept = crawl.cursor(), len(web.log), crawl.documents()

    assert crawl.sql("SELECT count(*) FROM entities WHERE type = 'Recipe'") == [(2,)]

    assert "deleted its text" in command(crawl, "purge", "GONE.example", "--reason", "a takedown").err

    assert holders(crawl.location) == []
    assert verify(crawl.store) == []
    assert sorted(crawl.feed(cursor)) == [
        *(("delete", gone.url(target), "purged") for target in ("/", "/a", "/wire")),
        ("upsert", other.url("/wire"), "promoted"),
    ]
    kept[other.url("/wire")] = kept[gone.url("/wire")]
    assert crawl.documents() == {url: text for url, text in kept.items() if other.host in url}
    assert crawl.sql("SELECT url FROM archive") == [(other.url("/a"),)]
    assert {each.text for each in roundcrawl.changes(crawl.location, text=True) if each.host == gone.host} == {None}
    assert explain(crawl.store, gone.url("/a")).reason == "purged"
    assert len(web.log) == requests

    crawl.operator.recrawl(everything=True)
    assert {request.host for request in crawl.run()} == {other.host}
    crawl.operator.unblock(gone.host)
    crawl.run()
    assert MARKER in crawl.documents()[gone.url("/a")]


@pytest.mark.parametrize("is_killed", [False, True], ids=["running", "killed"])
def test_a_purge_reaches_the_batch_of_a_watching_crawl(web, tmp_path, command, is_killed):
    gone, _ = web.sites.values()
    targets = [f"/{number}" for number in range(2000)]
    gone.pages["/"], gone.fallback, gone.latency = marked("front", targets), lambda asked: marked(asked.target), 0.1
    crawl = Crawl(web, tmp_path, checkpoint_seconds=0.3).seed()

    def saved_bodies():
        head = crawl.store.head()
        series = OpenRound(crawl.store, head).series(Stage.FETCH).values() if head.plan else ()
        files = [file for outputs in series for output in outputs for file in output.files]
        paths = [Path(crawl.location, file.key) for file in files if file.table == RESPONSES.name]
        return [path for path in paths if gone.host in pq.ParquetFile(path).read(["host"])["host"].to_pylist()]

    with running(crawl.command("crawl", "--watch"), tmp_path / "log") as process:
        saved = wait_until(saved_bodies, "a checkpoint with the host's bodies", timeout=180)[0]
        if is_killed:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            # A kill may also land before a finished file is moved into place, or before a manifest names it.
            name = "0" * 32
            for path in (crawl.store.blobs.scratch() / f"{name}.part", saved.with_stem(saved.stem[:-32] + name)):
                path.write_bytes(saved.read_bytes())
        command(crawl, "purge", gone.host, "--reason", "a takedown")
        purged_at = time.monotonic()
        assert is_killed or process.poll() is None
    assert holders(crawl.location) == []
    assert verify(crawl.store) == []
    assert crawl.sql("FROM documents WHERE host = ?", gone.host) == []
    assert all(request.start < purged_at for request in web.seen(gone))
