"""The baselines for rendering: browser_peer.py crawlee|crawl4ai SEED CHROMIUM. Writes pages.json, the text of each URL.

Each renders four pages at once, and is told what to wait for, which roundcrawl has to find out.
"""

import asyncio
import json
import os
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

NAME, SEED, CHROMIUM = sys.argv[1:]
HOST = urlsplit(SEED).hostname
TABS = 4
CONTENT = "article"
FLAGS = [
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}",
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"),
    "--disable-gpu",
]


async def crawlee(texts):
    from crawlee import ConcurrencySettings
    from crawlee.crawlers import PlaywrightCrawler
    from crawlee.storage_clients import MemoryStorageClient

    crawler = PlaywrightCrawler(
        browser_launch_options={"executable_path": CHROMIUM, "args": FLAGS, "chromium_sandbox": os.geteuid() != 0},
        fingerprint_generator=None,
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(min_concurrency=TABS, desired_concurrency=TABS, max_concurrency=TABS),
    )

    @crawler.router.default_handler
    async def handle(context):
        texts[context.request.url] = await context.page.inner_text(CONTENT)
        await context.enqueue_links(strategy="same-origin")

    await crawler.run([SEED])


async def crawl4ai(texts):
    os.environ.update(
        CRAWL4_AI_BASE_DIRECTORY=str(Path.cwd()), LITELLM_LOCAL_MODEL_COST_MAP="True", CRAWL4AI_NO_CLOUD_NOTICE="1"
    )
    from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig
    from playwright.async_api import BrowserType

    launch = BrowserType.launch  # Crawl4AI has no option for the browser's program
    BrowserType.launch = lambda self, **options: launch(self, **options, executable_path=CHROMIUM)
    queue, seen = asyncio.Queue(), {SEED}
    queue.put_nowait(SEED)

    async def work(crawler, session):
        """A session keeps its tab, which saves opening one for each page."""
        config = CrawlerRunConfig(cache_mode=CacheMode.DISABLED, wait_for=CONTENT, session_id=session, verbose=False)
        while url := await queue.get():
            page = await crawler.arun(url, config=config)
            texts[url] = str(page.markdown)
            for link in {link["href"] for link in page.links.get("internal", ())} - seen:
                seen.add(link)
                queue.put_nowait(link)
            if len(texts) == len(seen):
                for _ in range(TABS):
                    queue.put_nowait(None)

    async with AsyncWebCrawler(config=BrowserConfig(extra_args=FLAGS, verbose=False)) as crawler:
        await asyncio.gather(*(work(crawler, f"tab{number}") for number in range(TABS)))


def resolve_only_the_site(host, *args, look_up=socket.getaddrinfo, **kwargs):
    if host != HOST:
        raise socket.gaierror(socket.EAI_NONAME, "not in the simulated web")
    return look_up(host, *args, **kwargs)


if __name__ == "__main__":
    socket.getaddrinfo = resolve_only_the_site
    found = {}
    asyncio.run({"crawlee": crawlee, "crawl4ai": crawl4ai}[NAME](found))
    Path("pages.json").write_text(json.dumps(found))
