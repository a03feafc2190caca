"""`roundcrawl.crawl`, as a script or a notebook calls it."""

import asyncio
import json
import logging
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import roundcrawl
from roundcrawl.errors import InputError
from roundcrawl.query.views import create_store
from roundcrawl.store import leases
from tests.support.programs import wait_until
from tests.support.small_webs import catalogue

SCRIPT = """
import gc, json, logging, os, resource, signal, sys
import psutil
import roundcrawl

def state():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    log = logging.root.level, list(logging.root.handlers), logging.getLogger("aiohttp.internal").level
    collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    return handlers, log, collector, limit, dict(os.environ), psutil.Process().children()

signal.signal(signal.SIGINT, signal.default_int_handler)
resource.setrlimit(resource.RLIMIT_NOFILE, (900, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
before = state()
try:
    roundcrawl.crawl(sys.argv[1], "store")
except KeyboardInterrupt:
    saved = len(roundcrawl.connect("store").sql("FROM documents").fetchall())
summary = roundcrawl.crawl(store="store")
assert state() == before, [(old, new) for old, new in zip(before, state()) if old != new]
assert "dagster" not in sys.modules
print(json.dumps([saved, summary.documents]))
"""


def test_a_plain_script_is_interrupted_resumes_and_finds_its_process_unchanged(crawl, news):
    site = catalogue(news, 30)
    site.latency = 0.1
    (crawl.folder / "script.py").write_text(SCRIPT)
    command = [sys.executable, "script.py", site.url()]
    with subprocess.Popen(command, cwd=crawl.folder, stdout=subprocess.PIPE, text=True) as script:
        wait_until(lambda: len(crawl.web.log) > 5)
        script.send_signal(signal.SIGINT)
        printed, _ = script.communicate(timeout=120)
    assert script.returncode == 0
    saved, documents = json.loads(printed)
    assert 0 < saved < 31 <= documents == len(crawl.documents())
    assert max(Counter(request.target for request in crawl.web.log).values()) == 1


def test_it_crawls_inside_an_event_loop_and_resumes_with_the_recorded_settings(crawl, caplog):
    create_store(crawl.store, is_demo=True)
    settings = crawl.settings | {"dns_servers": tuple(crawl.settings["dns_servers"]), "contact": None}

    async def notebook_cell():
        return roundcrawl.crawl(iter(crawl.web.seeds()), store=Path(crawl.location), settings=settings, max_pages=2)

    with caplog.at_level(logging.INFO, "roundcrawl"):
        first = asyncio.run(notebook_cell())
    assert (first.outcome, first.documents) == ("more is due", 2)
    for words in ("held the demo", "Site owners cannot reach you", "Round 0 is committed", "Fetched 2 pages"):
        assert words in caplog.text

    second = roundcrawl.crawl(store=crawl.location)
    assert (second.outcome, second.documents) == ("nothing is due", 5)
    assert "holds 5 documents" in str(second)

    with crawl.store.blobs.try_lease(leases.CRAWL):  # as `crawl --watch` holds it, for ever
        assert roundcrawl.crawl(store=crawl.location).documents == 5

    copy = shutil.copytree(crawl.location, crawl.folder / "copy")
    with pytest.raises(InputError, match="allow_networks"):  # which nobody has approved for the copy
        roundcrawl.crawl(store=copy)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"seeds": []}, "no crawl to resume"),
        ({"seeds": "http://exa mple/"}, "exa mple"),
        ({"seeds": b"http://127.0.0.1:9/"}, "bytes"),
        ({"seeds": ["http://127.0.0.1:9/", None]}, "NoneType"),
        ({"seeds": "seeds.txt"}, "is a file"),
        ({"max_pages": 0}, "max_pages"),
        ({"max_pages": "3"}, "max_pages"),
        ({"store": 3}, "store"),
        ({"config": {"scope": "web"}}, "config"),
        ({"config": "missing.toml"}, "missing.toml"),
        ({"settings": ["scope=web"]}, "settings"),
        ({"settings": {"delay": 1}}, "delay"),
        ({"settings": {"scope": object()}}, "scope"),
        ({"settings": {"ca_file": Path("missing.pem")}}, "missing.pem"),
    ],
)
def test_bad_input_is_named_and_makes_no_store(tmp_path, monkeypatch, arguments, named):
    monkeypatch.chdir(tmp_path)
    Path("seeds.txt").touch()
    with pytest.raises(InputError, match=named):
        roundcrawl.crawl(**{"seeds": "http://127.0.0.1:9/"} | arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["seeds.txt"]
