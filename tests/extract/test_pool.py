import asyncio
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
import uvloop

from roundcrawl.errors import CrawlError
from roundcrawl.extract.workers.pool import ParserPool
from roundcrawl.extract.workers.protocol import ParseLimits
from roundcrawl.web.links import MAX_LINKS
from roundcrawl.web.sitemaps.entries import read_sitemap
from tests.extract.samples import FAST, image, pdf, source, video

UNRULY = "text/x-unruly"


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).with_name("unruly.py"), tmp_path)
    info = tmp_path / "unruly-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: unruly\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[roundcrawl.extractors]\nunruly = unruly:UnrulyExtractor\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return tmp_path


def parse_all(pool, sources, run=asyncio.run):
    async def gather():
        return await asyncio.wait_for(asyncio.gather(*map(pool.parse_page, sources)), 100)

    return run(gather())


def numbered(count, padding=0):
    return [source(f"<!--{' ' * padding}--><p>page {n}") for n in range(count)]


def texts(pages):
    return [page.text for page in pages]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_each_caller_gets_its_own_page_on_any_loop_and_thread():
    expected = [f"page {n}" for n in range(300)]
    with ParserPool(FAST, ["html"], 2) as pool, ThreadPoolExecutor(1) as thread:
        pool.start()
        assert texts(parse_all(pool, numbered(300))) == expected
        assert texts(thread.submit(parse_all, pool, numbered(300), uvloop.run).result()) == expected
        assert texts(parse_all(pool, numbered(10, padding=3_000_000), uvloop.run)) == expected[:10]


@pytest.mark.parametrize("run", [asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
def test_cancelled_and_abandoned_calls_disturb_no_others(run):
    async def cancel_some(pool):
        tasks = [asyncio.create_task(pool.parse_page(page)) for page in numbered(60, padding=500_000)]
        await asyncio.sleep(0)
        for task in tasks[::2]:
            task.cancel()
        return await asyncio.gather(*tasks[1:20:2])

    with ParserPool(FAST, ["html"], 1) as pool:
        assert texts(run(cancel_some(pool))) == [f"page {n}" for n in range(1, 20, 2)]
        assert texts(parse_all(pool, numbered(2), run)) == ["page 0", "page 1"]


def test_files_are_read_within_the_limits():
    files = {"application/pdf": pdf("Tides", "/"), "image/png": image("png"), "video/mp4": video(), "text/css": b""}
    with ParserPool(FAST, ["pdf", "images", "media"], 1) as pool:
        *pages, unwanted = parse_all(pool, [source(body, mime_type) for mime_type, body in files.items()])
    assert [page.details["format"] for page in pages] == ["pdf", "png", "mp4"]
    assert unwanted.detail == "no extractor is turned on for 'text/css'"


def test_a_sitemap_is_read():
    url, body = "http://site.test/map.txt", b"http://site.test/orphan\n"
    with ParserPool(FAST, [], 1) as pool:
        sitemap = asyncio.run(pool.parse_sitemap(url, body))
    assert sitemap == read_sitemap(body, url)
    assert "/orphan" in repr(sitemap)


@pytest.mark.parametrize(
    ("markup", "limits", "reason"),
    [
        ("<div>" * 100_000, ParseLimits(cpu_seconds=0.5), "parse_timeout"),
        ("<p>a" * 2_500_000, ParseLimits(memory_bytes=400 << 20), "parse_memory"),
    ],
    ids=["nested divs", "millions of paragraphs"],
)
def test_an_awkward_page_costs_only_itself(markup, limits, reason):
    with ParserPool(FAST, ["html"], 1, limits=limits) as pool:
        before, awkward, *after = parse_all(pool, [source("<p>first"), source(markup), *numbered(6)])
    assert awkward.reason == reason
    assert texts([before, *after]) == ["first", *(f"page {n}" for n in range(6))]


def test_large_honest_pages_pass():
    options = replace(FAST, extractor="trafilatura")
    entry = '<li><a class="reference internal" href="library/module{0}.html#module.function_{0}">{1}</a></li>'
    index = "".join(entry.format(n, f"function_number_{n}() (a function in module number {n})") for n in range(17_000))
    assert len(index) > 2_500_000
    farm = "".join(f"<a href=/{n}>page {n}</a>" for n in range(200_000))
    with ParserPool(options, ["html"], 1) as pool:
        index, farm = parse_all(pool, [source(f"<ul>{index}</ul>", options=options), source(farm, options=options)])
    assert (len(index.link_urls), index.links_cut) == (17_000, False)
    assert "function_number_16999" in index.text
    assert (len(farm.link_urls), farm.links_cut) == (MAX_LINKS, True)
    assert farm.text.endswith("page 199999")


def test_a_plugin_that_misbehaves_costs_only_its_page(plugin, capfd):
    orders = {
        "raise": ("parse_error", "ValueError: no ? good"),
        "exit": ("parse_error", "SystemExit: 3"),
        "crash": ("parse_error", "Abort"),
        "nothing": ("parse_error", "NoneType"),
        "allocate": ("parse_memory", "1100 MiB"),
        "spin": ("parse_timeout", "CPU time"),
    }
    with ParserPool(FAST, ["unruly"], 1, limits=ParseLimits(cpu_seconds=0.3)) as pool:
        results = parse_all(pool, [source(body, UNRULY) for order in orders for body in (order, "print")])
    for failure, (reason, detail) in zip(results[::2], orders.values(), strict=True):
        assert failure.reason == reason
        assert detail in failure.detail
    assert all(text.isdigit() for text in texts(results[1::2]))
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("order", ["raise", "crash"])
def test_the_memory_that_one_page_took_is_not_blamed_on_the_next(plugin, order):
    with ParserPool(FAST, ["unruly"], 1, limits=ParseLimits(memory_bytes=1000 << 20)) as pool:
        large, failure = parse_all(pool, [source("fill 750", UNRULY), source(order, UNRULY)])
    assert large.text.isdigit()
    assert failure.reason == "parse_error"


def test_waiting_counts_against_the_clock_and_not_the_cpu(plugin):
    with ParserPool(FAST, ["unruly"], 1, limits=ParseLimits(cpu_seconds=0.2, wall_seconds=1)) as pool:
        (failure,) = parse_all(pool, [source(f"sleep {plugin}/asleep", UNRULY)])
    assert (failure.reason, failure.detail) == ("parse_timeout", "not done after 1 s")


def test_a_worker_ignores_sigint_and_is_replaced_when_killed(plugin):
    with ParserPool(FAST, ["unruly"], 1) as pool:

        def worker_id():
            return int(parse_all(pool, [source("", UNRULY)])[0].text)

        first = worker_id()
        os.kill(first, signal.SIGINT)
        assert worker_id() == first
        os.kill(first, signal.SIGKILL)
        second = worker_id()
    assert second != first
    assert not psutil.pid_exists(second)


@pytest.mark.parametrize("killed", ["parent", "worker"])
def test_a_busy_worker_dies_with_its_parent_and_its_program_with_it(plugin, killed):
    program = (
        "import asyncio; from roundcrawl.extract.workers.pool import *; options = Options('a', 'fast');"
        f"page = Source('http://a.test/', b'run {plugin}/started', '{UNRULY}', (), options);"
        "asyncio.run(ParserPool(options, ['unruly'], 1).parse_page(page))"
    )

    def is_dead(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    with psutil.Popen([sys.executable, "-c", program], stdin=subprocess.DEVNULL) as parent:
        wait_until((plugin / "started").exists)
        (worker,) = parent.children()
        (its_program,) = worker.children()
        (parent if killed == "parent" else worker).send_signal(signal.SIGALRM)
        wait_until(lambda: is_dead(worker) and is_dead(its_program))
        parent.kill()


def test_workers_that_cannot_start_are_an_error_and_no_fault_of_the_page(plugin, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    with ParserPool(FAST, ["unruly"], 1) as pool, pytest.raises(CrawlError, match="cannot start a parser process"):
        parse_all(pool, [source("", UNRULY)])


def test_files_in_the_working_folder_are_not_imported(tmp_path, monkeypatch):
    (tmp_path / "numpy.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    parse_one_page()


def parse_one_page():
    with ParserPool(FAST, ["html"], 1) as pool:
        assert texts(parse_all(pool, numbered(1))) == ["page 0"]


def test_a_daemonic_process_may_have_a_pool():
    process = multiprocessing.get_context("spawn").Process(target=parse_one_page, daemon=True)
    process.start()
    process.join()
    assert process.exitcode == 0
