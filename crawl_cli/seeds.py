"""The seeds that a command is given, as words and in files."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path

from crawl_cli.output.terminal import say
from roundcrawl.errors import InputError
from roundcrawl.operate.controls import checked_urls, seed_problem
from roundcrawl.operate.seeding import Seeds, gathered
from roundcrawl.settings import Settings
from roundcrawl.store.store import Store
from roundcrawl.web.seeds.lines import BLOCK_BYTES
from roundcrawl.web.seeds.lists import SeedList


def seeds_of(args: Namespace, store: Store) -> AbstractContextManager[Seeds]:
    for word in args.urls:
        if Path(word[:255]).is_file():
            raise InputError(f"{word!r} is a file: for a list of seeds, write --seeds {word}")
    typed = checked_urls(args.urls, store.settings) if args.urls else []
    return gathered(store, chain(typed, *(_from_file(name, store.settings) for name in args.seeds)))


def _from_file(name: str, settings: Settings) -> Iterator[str]:
    seeds = SeedList(_pieces(name), lambda url: seed_problem(url, settings))
    yield from seeds
    name = "stdin" if name == "-" else name
    if not seeds.count:
        raise InputError(f"{name} holds no seed" + (f": {seeds.problems[0]}" if seeds.problems else ""))
    say(*(f"{name}: {problem}" for problem in seeds.problems))


def _pieces(name: str) -> Iterator[bytes]:
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).expanduser().open("rb") as file:
            yield from iter(partial(file.read, BLOCK_BYTES), b"")
    except OSError as error:
        raise InputError(f"cannot read the seed list {name}: {error.strerror}") from None
