"""Every command and flag, in a module for each family of commands.

A module here is found by itself. It has `declare(commands)`, and its `POSITION` in --help. It imports nothing of the
engine, because all of them are loaded for every command.
"""

import argparse
import importlib
import pkgutil
from collections.abc import Sequence
from typing import NoReturn

from crawl_cli.arguments._shared import Commands
from roundcrawl.errors import InputError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="roundcrawl", description="A polite web crawler: rounds in Dagster, Parquet out.")
    commands = Commands(parser)
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    families = [importlib.import_module(f"{__name__}.{name}") for name in names]
    for family in sorted(families, key=lambda family: family.POSITION):
        family.declare(commands)
    args, rest = parser.parse_known_args(argv)
    if rest and hasattr(args, "urls") and not any(word.startswith("-") for word in rest):
        args.urls += rest  # URLs on both sides of a flag
    elif rest:
        raise InputError(f"unknown argument {rest[0]!r} (see `roundcrawl {args.command} --help`)")
    return args
