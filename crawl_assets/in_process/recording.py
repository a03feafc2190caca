"""The program that records the command's rounds in Dagster. `process.py` starts it, and it never outlives that."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from crawl_assets.in_process.recorder import Signal
from roundcrawl.errors import CrawlError
from roundcrawl.store.store import Store


def serve(channel: Connection) -> None:
    """Take in messages while another thread records them, so that the crawl never waits to send one."""
    for number in (signal.SIGINT, signal.SIGTERM):  # the command acts on these, and its last round has yet to end
        signal.signal(number, lambda *_: None)  # SIG_IGN would pass to the programs that Dagster starts and ends
    messages: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_record_and_exit, args=[messages.get, channel.send]).start()
    with suppress(EOFError, OSError):
        while True:
            messages.put(channel.recv())
    os._exit(1)


def _record_and_exit(receive: Callable[[], Any], send: Callable[[object], None]) -> None:
    status = 1
    try:
        _record(receive, send)
        status = 0
    except CrawlError as error:
        send(error)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def _record(receive: Callable[[], Any], send: Callable[[object], None]) -> None:
    """Record a run for each round, until None comes in place of one."""
    gc.disable()  # importing makes a million objects and no garbage
    from crawl_assets.in_process.instance import instance_of
    from crawl_assets.in_process.rounds import record_round
    from crawl_resources.names import Names
    from crawl_sensors.dead_runs import fail_dead_runs

    def tell_of_termination() -> None:
        terminated.wait()
        send(Signal.TERMINATED)

    store, terminated = Store.at(*receive()), Event()
    Thread(target=tell_of_termination).start()
    with instance_of(store, send) as instance:
        gc.freeze()
        gc.enable()
        fail_dead_runs(instance, Names(), store)
        for first in iter(receive, None):
            reports = chain([first], iter(receive, None))
            record_round(instance, store, terminated, reports)
            send(Signal.ENDED)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
