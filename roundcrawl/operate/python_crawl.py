"""The work behind `roundcrawl.crawl`. The process is the caller's, so this leaves it as it found it."""

import logging
import math
import os
import shlex
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

from roundcrawl.errors import InputError, without_user_info
from roundcrawl.fetch.progress import Progress, Work
from roundcrawl.model.wording import counted, printable
from roundcrawl.net.open_files import restoring_limit
from roundcrawl.operate.controls import each_checked
from roundcrawl.operate.crawling import finish_crawl, prepare_crawl
from roundcrawl.operate.metrics import serving_metrics
from roundcrawl.operate.recorded_settings import open_store
from roundcrawl.operate.seeding import gather_seeds
from roundcrawl.operate.startup import report_settings_file
from roundcrawl.rounds.loop import run_crawl
from roundcrawl.rounds.observer import Observer
from roundcrawl.settings.writing import as_overrides
from roundcrawl.store.manifests import Commit
from roundcrawl.store.store import DEFAULT_STORE, Store
from roundcrawl.web.seeds.url import credentials_warning

if TYPE_CHECKING:
    from roundcrawl.operate.summary import Summary

_log = logging.getLogger("roundcrawl")


def crawl(
    seeds: str | Iterable[str] | None,
    location: str | os.PathLike[str] | None,
    config: str | os.PathLike[str] | None,
    settings: Mapping[str, Any] | None,
    max_pages: int | None,
    s3_client: Any,
) -> "Summary":
    """Check the arguments of `roundcrawl.crawl`, crawl, and return the summary."""
    typed = _checked_seeds(seeds)
    if max_pages is not None and (isinstance(max_pages, bool) or not isinstance(max_pages, Integral) or max_pages < 1):
        raise InputError(f"max_pages has to be a whole number of at least 1, or None, not {max_pages!r}")
    location = _checked_path("store", location, default=os.environ.get("ROUNDCRAWL_STORE") or DEFAULT_STORE)
    config = _checked_path("config", config, default=os.environ.get("ROUNDCRAWL_CONFIG", ""))
    found = open_store(location, config, as_overrides(settings), s3_client, replaces_demo=True)
    store = found.store
    report_settings_file(found, _warn)
    with serving_metrics(store), restoring_limit():
        with gather_seeds(store, each_checked(typed, store.settings) if typed else ()) as checked:
            prepare_crawl(found, checked, _info, _warn, how_to_seed="pass a URL as `seeds`")
        if note := credentials_warning(typed):
            _warn(note)
        if store.settings.contact is None:
            _warn('Site owners cannot reach you: pass settings={"contact": "you@example.org"}, or set it in crawl.toml')
        work = Work(Progress(pages_left=max_pages or math.inf), store.head().round)
        _run_on_a_thread(store, work.progress)
    from roundcrawl.operate.summary import summarize  # which the first request does not need

    summary = summarize(store, lambda words: f"roundcrawl {words} --store {shlex.quote(store.blobs.location)}", work)
    for line in summary.lines:
        _info(line)
    finish_crawl(store)
    return summary


def _run_on_a_thread(store: Store, progress: Progress) -> None:
    """On a thread of their own, the rounds meet neither the caller's event loop nor its KeyboardInterrupt."""
    with ThreadPoolExecutor(1, "roundcrawl") as thread:
        try:
            thread.submit(run_crawl, store, progress, _LoggingObserver(progress)).result()
        except KeyboardInterrupt:
            _warn("Interrupted, and saving the work. Call roundcrawl.crawl on the same store to resume.")
            raise
        finally:
            progress.stop.set()  # leaving the outer block then waits until the round is committed


@dataclass
class _LoggingObserver(Observer):
    progress: Progress

    def waiting_for_lease(self) -> None:
        _warn("Another crawl holds this store, and takes any seeds given here. Waiting until nothing is due.")

    def round_committed(self, head: Commit) -> None:
        pages, errors = counted(self.progress.pages, "page"), counted(self.progress.errors, "error")
        _info(f"Round {head.round} is committed, with {pages} and {errors} so far.")


def _checked_seeds(seeds: object) -> list[str]:
    if seeds is None:
        return []
    given: list[Any] = list(seeds) if isinstance(seeds, Iterable) and not isinstance(seeds, str | bytes) else [seeds]
    for seed in given:
        if not isinstance(seed, str):
            raise InputError(f"a seed is a URL or a host name in a string, and {type(seed).__name__} is not one")
        if "://" not in seed and os.path.isfile(seed):  # noqa: PTH113 (Path.is_file raises for a long name)
            raise InputError(f"{seed!r} is a file: read it, and pass its URLs as a list")
    return given


def _checked_path(name: str, path: object, default: str) -> str:
    if path is None:
        return default
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{name} has to be a string or a path, not {type(path).__name__}")
    return os.fsdecode(path)


def _say(level: int, line: str) -> None:
    _log.log(level, "%s", printable(without_user_info(line)))


_info, _warn = partial(_say, logging.INFO), partial(_say, logging.WARNING)
