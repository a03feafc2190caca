"""Runs a command's rounds: with a progress line, until Ctrl-C, and with a summary at the end."""

import math
import os
import signal
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

from crawl_assets.in_process.process import RecordingProcess
from crawl_assets.in_process.recorder import RunRecorder
from crawl_cli.output.progress import progress_line
from crawl_cli.output.terminal import say
from crawl_cli.stores import command_for
from roundcrawl.fetch.progress import Progress, Work
from roundcrawl.model.wording import counted
from roundcrawl.operate.crawling import finish_crawl
from roundcrawl.rounds.loop import run_crawl
from roundcrawl.store.store import Store

_STOP_SECONDS = 4.2  # to commit the round after Ctrl-C; what is not done by then is resumed from its checkpoint
_TICK_SECONDS = 0.1


def crawl_with_progress(
    args: Namespace,
    store: Store,
    recording: RecordingProcess,
    *,
    max_pages: int | None = None,
    max_rounds: int | None = None,
    watch: bool = False,
) -> None:
    """Run the rounds on another thread while this one shows progress and takes signals, and print the summary."""
    progress = Progress(pages_left=max_pages or math.inf)
    work = Work(progress, store.head().round)
    recorder = RunRecorder(recording, store, progress.stop, say)
    give_up_at = math.inf  # only a signal sets a deadline, which could otherwise hide the error that stopped the crawl

    def stop(*_: object) -> None:
        nonlocal give_up_at
        give_up_at = min(give_up_at, time.monotonic() + _STOP_SECONDS)
        progress.stop.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    rounds = partial(run_crawl, store, progress, recorder, max_rounds=max_rounds, watch=watch, outwaits_others=True)
    running = ThreadPoolExecutor(1).submit(rounds)
    summary = None
    try:
        with progress_line(progress) as show:
            while not wait([running], _TICK_SECONDS).done and time.monotonic() < give_up_at:
                show()
                if recorder.has_sent_all.is_set() and not (summary or progress.stop.is_set()):
                    summary = _summary(args, store, work)  # while the last round is being recorded
    except OSError:  # the terminal or the pipe has gone, and the process cannot end before its rounds do
        progress.stop.set()
        raise
    if running.done():
        running.result()
    if progress.stop.is_set():
        resume = command_for(args, "crawl --watch" if watch else "crawl")
        say(f"Stopped after {counted(progress.pages, 'page')}, with the work saved. To resume: {resume}")
        # Every stage is safe to kill, and there may be no time left to wind one up. Only a watch is meant to end so.
        os._exit(0 if watch else 1)
    say(*(summary or _summary(args, store, work)))
    finish_crawl(store)


def _summary(args: Namespace, store: Store, work: Work) -> list[str]:
    from roundcrawl.operate.summary import summarize  # which the first request does not need

    summary = summarize(store, partial(command_for, args), work)
    query = "select url, title from documents limit 10" if summary.documents else "select url, reason, detail from urls"
    commands = [f"  {command_for(args, words)}" for words in (f'sql "{query}"', "status", "ui")]
    return [*summary.lines, "Try next:", *commands]
