import asyncio
import subprocess
import sys

import psutil

from roundcrawl.render.browser import Answer, Job, RenderFailure, browser_for
from roundcrawl.settings import Settings


def job(code, answer=lambda *_: None):
    page = Answer(200, {"content-type": "text/html"}, f"<body><script>{code}</script>".encode())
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


def test_the_engine_loads_no_browser_library_until_it_renders():
    program = "import sys, roundcrawl.rounds.runner; print('playwright' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
