"""The seeds that a command is given, as words and in files."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain

from crawl_cli.output.terminal import say
from roundcrawl.errors import CrawlError, InputError
from roundcrawl.operate.controls import checked_urls, seed_problem
from roundcrawl.operate.seeding import Seeds, gather_seeds
from roundcrawl.paths import expanded
from roundcrawl.settings import Settings
from roundcrawl.store.store import Store
from roundcrawl.web.seeds.lines import BLOCK_BYTES
from roundcrawl.web.seeds.lists import SeedList
from roundcrawl.web.seeds.url import credentials_warning


class GivenSeeds:
    """The seeds on a command line. Of a damaged list the readable seeds are used, and the command then fails."""

    def __init__(self, args: Namespace) -> None:
        self._args = args
        self._partly_read: list[str] = []

    def gather(self, store: Store) -> AbstractContextManager[Seeds]:
        """Read and check all the seeds, before any of them is posted."""
        words = self._args.urls
        for word in words:
            if os.path.isfile(word):  # noqa: PTH113 (Path.is_file raises for a long name)
                raise InputError(f"{word!r} is a file: for a list of seeds, write --seeds {word}")
        typed = checked_urls(words, store.settings) if words else []
        if note := credentials_warning(words):
            say(note)
        return gather_seeds(store, chain(typed, *(self._from_file(name, store.settings) for name in self._args.seeds)))

    def require_whole(self) -> None:
        """Raise CrawlError if a list could be read only in part. Call it when the command's work is done."""
        if names := ", ".join(self._partly_read):
            raise CrawlError(
                f"some seeds of {names} could not be read, and only the others were added: "
                "mend the file as said above, and give it again"
            )

    def _from_file(self, name: str, settings: Settings) -> Iterator[str]:
        seeds = SeedList(_pieces(name), lambda url: seed_problem(url, settings))
        yield from seeds
        name = "stdin" if name == "-" else name
        if not seeds.count:
            raise InputError(f"{name} holds no seed" + (f": {seeds.problems[0]}" if seeds.problems else ""))
        say(*(f"{name}: {problem}" for problem in seeds.problems))
        if not seeds.is_whole:
            self._partly_read.append(name)


def _pieces(name: str) -> Iterator[bytes]:
    path = expanded(name)
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else path.open("rb") as file:
            yield from iter(partial(file.read, BLOCK_BYTES), b"")
    except OSError as error:
        raise InputError(f"cannot read the seed list {name}: {error.strerror}") from None
