"""Every command and flag, in a module for each family of commands.

All of them are loaded for every command, so they import nothing that is slow to load.
"""

import argparse
import difflib
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from crawl_cli.arguments import controls, crawling, reading, settings, upkeep
from crawl_cli.arguments._shared import Commands
from roundcrawl.errors import InputError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """Parse the command line, and raise InputError for a mistake in it."""
    parser = _Parser(prog="roundcrawl", description="A polite web crawler: rounds in Dagster, Parquet out.")
    commands = Commands(parser)
    for family in (crawling, reading, settings, controls, upkeep):  # in the order of --help
        family.declare(commands)
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"]
    if words == ["--version"]:
        from importlib import metadata  # slow to import

        print(f"roundcrawl {metadata.version('roundcrawl')}")
        parser.exit()
    _require_command(words, commands.names)
    if words[:1] == ["search"]:  # with a space before it, -unwanted is taken for no flag
        words = [f" {word}" if re.match("-(?!-|h$)", word) else word for word in words]
    args, rest = parser.parse_known_args(words)
    listed = next((getattr(args, name) for name in ("urls", "words", "pages", "files") if name in args), None)
    if listed is not None and not any(word.startswith("-") for word in rest):
        listed += rest  # they stand on both sides of a flag
    elif rest:
        raise InputError(f"unknown argument {rest[0]!r} (see `roundcrawl {args.command} --help`)")
    return args


def _require_command(words: Sequence[str], names: Sequence[str]) -> None:
    if not words or words[0] in (*names, "-h") or (len(words[0]) > 2 and "--help".startswith(words[0])):
        return
    first, hint = words[0], "see `roundcrawl --help`"
    if first.startswith("-") and (name := next((word for word in words if word in names), None)):
        raise InputError(f"the command comes before its flags: write `roundcrawl {name} {first} ...`")
    if "://" in first or "." in first:
        hint = f"to crawl it, write `roundcrawl crawl {first}`"
    elif close := difflib.get_close_matches(first.lower(), names, 1):
        hint = f"did you mean {close[0]!r}?"
    raise InputError(f"{first!r} is not a command; {hint}")
