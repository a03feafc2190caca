"""The seeds that a command is given, as words and in files."""

import sys
from argparse import Namespace
from pathlib import Path

from crawl_cli.output.terminal import say
from roundcrawl.errors import InputError
from roundcrawl.operate.controls import checked_urls, seed_problem
from roundcrawl.settings import Settings
from roundcrawl.web.seeds.lists import read_seeds

_SHOWN_PROBLEMS = 50


def seeds_of(args: Namespace, settings: Settings) -> list[str]:
    for word in args.urls:
        if Path(word[:255]).is_file():
            raise InputError(f"{word!r} is a file: for a list of seeds, write --seeds {word}")
    urls = checked_urls(args.urls, settings) if args.urls else []
    for name in args.seeds:
        urls += _from_file(name, settings)
    return list(dict.fromkeys(urls))


def _from_file(name: str, settings: Settings) -> list[str]:
    try:
        data = sys.stdin.buffer.read() if name == "-" else Path(name).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the seed list {name}: {error.strerror}") from None
    name = "stdin" if name == "-" else name
    seeds = read_seeds(data, lambda url: seed_problem(url, settings))
    if not seeds.urls:
        raise InputError(f"{name} holds no seed" + (f": {seeds.problems[0]}" if seeds.problems else ""))
    say(*(f"{name}: {problem}" for problem in seeds.problems[:_SHOWN_PROBLEMS]))
    if len(seeds.problems) > _SHOWN_PROBLEMS:
        say(f"{name}: {len(seeds.problems) - _SHOWN_PROBLEMS:,} more lines were left out too")
    return seeds.urls
