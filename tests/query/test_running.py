"""`status` in the middle of a first round."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from crawl_cli.output.progress import describe_progress
from roundcrawl.fetch.progress import Progress
from roundcrawl.query.status import status
from tests.support.small_webs import catalogue


def test_status_agrees_with_the_progress_line(web, start, command):
    site = catalogue(web.site("slow"), 20)
    goes_on, fourth = threading.Event(), list(site.pages)[4]
    page = site.pages[fourth]
    site.pages[fourth] = lambda _: goes_on.wait(30) and page
    crawl, progress = start(shards=1, delay_seconds=0.02, timeout_seconds=60), Progress()
    with ThreadPoolExecutor(1) as thread:
        crawling = thread.submit(crawl.run, progress)
        try:
            while not crawling.done() and not (
                (found := status(crawl.store)).progress and web.log[-1].target == fourth and found.progress.pages == 4
            ):
                time.sleep(0.2)
            shown, line = command(crawl, "status").out, describe_progress(progress)
            on_host = status(crawl.store, site.host)
        finally:
            answered = len(web.log) - 1
            goes_on.set()
    assert (found.rounds, found.requests, found.due) == (0, answered, 16)
    assert (on_host.requests, on_host.due) == (answered, 16)
    assert found.progress.seconds_left >= 16 * 0.02
    assert all("4 pages" in text and "16 queued, 0 errors, about " in text for text in (shown, line))
    assert "16 due now" in shown
