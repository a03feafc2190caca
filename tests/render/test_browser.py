import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from roundcrawl.render.browser import BrowserResponse, Job, RenderFailure, browser_for
from roundcrawl.settings import Settings
from tests.support.programs import require


def job(code, answer=lambda *_: None):
    page = BrowserResponse(200, {"content-type": "text/html"}, f"<body><script>{code}</script>".encode())
    return Job("http://app.test/", page, 0, answer)


def test_a_browser_that_dies_costs_only_its_page():
    earlier = set(psutil.Process().children(recursive=True))

    def kill_browser(*_):
        [driver] = set(psutil.Process().children()) - earlier
        for browser in driver.children():
            browser.kill()

    async def scenario():
        async with browser_for(Settings(render="auto", render_seconds=120)) as browser:
            jobs = job("fetch('/fatal')", kill_browser), job("alert('Hello'); document.body.append(6 * 7)")
            return [await browser.render(each) for each in jobs]

    first, second = asyncio.run(scenario())
    assert isinstance(first, RenderFailure)
    assert b"</script>42</body>" in second


def test_the_browser_is_not_root_has_none_of_our_variables_and_leaves_no_files(monkeypatch):
    monkeypatch.setenv("WIKI_PASSWORD", "s3cret")
    earlier, seen = set(psutil.Process().children()), {}

    def look(*_):
        [driver] = set(psutil.Process().children()) - earlier
        [browser] = driver.children()
        seen.update(ids={*browser.uids(), *browser.gids()}, folder=browser.cwd())

    async def scenario():
        async with browser_for(Settings(render="auto", render_seconds=120, chromium=str(wrapper))) as browser:
            return await browser.render(job("fetch('/look'); document.body.append(6 * 7)", look))

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # which any user can reach
        wrapper, variables = Path(folder, "chromium"), Path(folder, "variables")
        wrapper.write_text(f'#!/bin/sh\nenv > {variables}\nexec {require("chromium")} "$@"\n')
        wrapper.chmod(0o755)
        wrapper.parent.chmod(0o777)
        assert b"</script>42</body>" in asyncio.run(scenario())
        assert "PATH=" in variables.read_text() and "s3cret" not in variables.read_text()
    assert 0 not in seen["ids"]
    assert os.geteuid() != 0 or not Path(seen["folder"]).exists()


def test_the_engine_loads_no_browser_library_until_it_renders():
    program = "import sys, roundcrawl.rounds.runner; print('playwright' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
