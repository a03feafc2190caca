"""Files other than HTML are stored first, and parsed beside the batch."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from roundcrawl.errors import InputError
from roundcrawl.extract.workers.protocol import ParseLimits
from roundcrawl.fetch.checkpoints import Checkpoints
from roundcrawl.fetch.progress import Progress
from roundcrawl.store import parquet
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import PAGES, RESPONSES
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.model import Reply, Web
from tests.simweb.pages import publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.programs import wait_until

GATED = "application/x-gated"
FILES = ["/atlas", "/brochure", "/catalogue", "/unlisted"]
CHAIN = ["/", "/elm", "/fir", "/gum", "/holly", "/ivy"]  # each is found only once the one before is parsed


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    packages = tmp_path / "packages"
    (info := packages / "gated-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: gated\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[roundcrawl.extractors]\ngated = gated:GatedExtractor\n")
    shutil.copy(Path(__file__).with_name("gated.py"), packages)
    monkeypatch.syspath_prepend(packages)
    monkeypatch.setenv("PYTHONPATH", str(packages))
    web = Web(0.01)
    site = web.site("library")
    for number, target in enumerate(CHAIN):
        publish(site, target, [*FILES, "/greedy", *CHAIN[number + 1 : number + 2]])
    publish(site, "/named-in-a-file")
    body = f"{tmp_path / 'gate'} /named-in-a-file".ljust(3 << 20)
    site.pages |= dict.fromkeys(FILES, Reply(body, type=GATED))
    site.pages["/unlisted"] = Reply(body, headers={"X-Robots-Tag": "noindex"}, type=GATED)
    site.pages["/greedy"] = Reply("allocate", type=GATED)
    with serving(web):
        yield Crawl(web, tmp_path, shards=1, content=["html", "gated"], checkpoint_seconds=1).seed()


def checkpointed(crawl, table):
    head = crawl.store.head()
    series = OpenRound(crawl.store, head).series(Stage.FETCH).get(0, []) if head.plan else []
    files = [file for output in series for file in output.files]
    return set(map(target_of, parquet.read(crawl.store, table, files, ["url"])["url"].to_pylist()))


def target_of(url):
    return "/" + url.split("/", 3)[3]


@contextmanager
def all_files_blocked(crawl, progress):
    """Yield the running crawl once checkpoints have every HTML page and every file's body."""
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(crawl.run, progress)
        try:
            wait_until(lambda: running.done() or checkpointed(crawl, RESPONSES) >= {*CHAIN, *FILES}, timeout=90)
            assert checkpointed(crawl, PAGES) == set(CHAIN)
            yield running
        finally:
            (crawl.folder / "gate").touch()


def assert_complete(crawl, requests_per_file):
    documents = {*CHAIN, *FILES, "/named-in-a-file"} - {"/unlisted"}
    pages = [target_of(url) for (url,) in crawl.sql("SELECT url FROM internal.pages")]
    assert sorted(pages) == sorted(documents)
    bodies = [target_of(url) for (url,) in crawl.sql("SELECT url FROM internal.responses")]
    assert sorted(bodies) == sorted({*documents, "/greedy"})
    assert sum(request.target in FILES for request in crawl.web.log) == requests_per_file * len(FILES)
    assert crawl.sql("SELECT reason, detail FROM urls WHERE url LIKE '%/greedy'") == [
        ("parse_memory", "needs more than 300 MiB")
    ]
    assert verify(crawl.store) == []


def test_slow_files_hold_up_no_request_no_page_and_no_checkpoint(crawl):
    with all_files_blocked(crawl, Progress()) as running:
        pass
    running.result()
    assert_complete(crawl, requests_per_file=1)


def test_after_a_crash_stored_files_are_parsed_with_no_new_request(crawl, monkeypatch):
    progress = Progress()
    with monkeypatch.context() as patch, all_files_blocked(crawl, progress) as running:
        patch.setattr(Checkpoints, "finish", lambda *_: 1 / 0)
        progress.stop.set()
        assert isinstance(running.exception(), ZeroDivisionError)
    crawl.run()
    assert_complete(crawl, requests_per_file=1)


def test_a_stop_does_not_wait_for_files_and_leaves_them_due(crawl):
    progress = Progress()
    with all_files_blocked(crawl, progress) as running:
        progress.stop.set()
        running.result()
    crawl.run()
    assert_complete(crawl, requests_per_file=2)


def test_an_extractor_declares_its_limits():
    assert ParseLimits.declared_by(object()) == ParseLimits()
    assert ParseLimits.declared_by(type("Scans", (), {"cpu_seconds": 60})()) == ParseLimits(60, 720)
    with pytest.raises(InputError, match=r"Scans\.cpu_seconds has to be a positive number"):
        ParseLimits.declared_by(type("Scans", (), {"cpu_seconds": "60"})())
