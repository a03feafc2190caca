"""The entry point. A command's module is imported only when it runs, so that --help and reading stay quick."""

import atexit
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from crawl_cli.arguments import parse
from crawl_cli.output.terminal import say
from roundcrawl.errors import CrawlError, InputError


def main(argv: Sequence[str] | None = None) -> int:
    """Without `argv` this is the process's own command, and the process ends with it."""
    statuses: list[int] = []
    if argv is None:
        atexit.register(_exit_before_teardown, statuses)  # the first handler to be registered runs last
        collect_garbage_rarely()
    statuses.append(_run(argv))
    return statuses[0]


def collect_garbage_rarely() -> None:
    """Imports and batches make many objects and few cycles. By default the collector takes a tenth of their time."""
    gc.set_threshold(50_000)


def _exit_before_teardown(statuses: list[int]) -> None:
    """A native library's thread that takes the GIL while the interpreter is torn down aborts the process."""
    for status in statuses:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(status)


def _run(argv: Sequence[str] | None) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and nothing here multiplies matrices
    try:
        args = parse(argv)
        module, _, function = args.run.partition(":")
        status: int | None = getattr(importlib.import_module(f"crawl_cli.commands.{module}"), function)(args)
        sys.stdout.flush()
    except CrawlError as error:
        say(f"roundcrawl: {error}")
        return 2 if isinstance(error, InputError) else 1
    except BrokenPipeError:  # as in `roundcrawl sql ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        say("roundcrawl: interrupted")
        return 1
    return status or 0
