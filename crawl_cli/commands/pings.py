"""`roundcrawl pings`: the IndexNow receiver."""

import asyncio
import logging
import signal
from argparse import Namespace

from aiohttp.http import HttpProcessingError

from crawl_cli.listening import cannot_listen, url_of
from crawl_cli.output.terminal import say
from crawl_cli.stores import store_of
from roundcrawl.pings.limits import PingLimits
from roundcrawl.pings.server import PATH, serve_pings
from roundcrawl.store.store import Store


def pings(args: Namespace) -> None:
    store = store_of(args)
    store.head()
    store.blobs.check_writable()
    logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
    try:
        asyncio.run(_serve(store, args.host, args.port))
    except OSError as error:
        raise cannot_listen(args.host, args.port, error) from None


async def _serve(store: Store, host: str, port: int) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with serve_pings(store, host, port, PingLimits(), say):
        say(
            f"Receiving pings at {url_of(host, port)}{PATH}. Ctrl-C stops it.",
            "They are fetched by `roundcrawl crawl --watch`, or by ping_sensor in `roundcrawl ui`.",
        )
        await stop.wait()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp logs a traceback for each malformed request, which would let anyone fill the log."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))
