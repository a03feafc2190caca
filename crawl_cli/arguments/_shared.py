"""The flags and kinds of value that several commands share."""

import argparse
import os
from typing import Any


class Commands:
    """The table of subcommands, each of which takes --store, --config and --set."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    @property
    def names(self) -> list[str]:
        return list(self._commands.choices)

    def add(self, name: str, run: str, does: str) -> Any:
        """Add a command. `run` is the `module:function` in `crawl_cli.commands` that runs it."""
        command = self._commands.add_parser(name, help=does, description=does, allow_abbrev=False)
        command.set_defaults(run=run)
        common = command.add_argument_group("for every command")
        store, config = os.environ.get("ROUNDCRAWL_STORE"), os.environ.get("ROUNDCRAWL_CONFIG")
        common.add_argument("--store", default=store or None, help="a folder or s3://... (default: ./crawl-store)")
        common.add_argument(
            "--config", default=config or None, help="a TOML file (default: ./crawl.toml, or the store's)"
        )
        common.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="one setting, on top")
        return command

    def add_control(self, name: str, does: str, *, host: bool = False, until: bool = False, why: bool = False) -> Any:
        """Add a command that posts a control. `why` makes its --reason required."""
        command = self.add(name, f"controls:{name}", does)
        if host:
            command.add_argument(
                "host", metavar="HOST", help="covers every port and scheme; '*.example.org' covers all below too"
            )
        command.add_argument("--reason", required=why, help="why, for the record")
        if until:
            command.add_argument("--until", metavar="WHEN", help="a span such as 90m or 7d, or an ISO 8601 time in UTC")
        return command


def add_seed_flags(command: Any) -> None:
    command.add_argument("urls", nargs="*", metavar="URL", help="a URL or a host name")
    command.add_argument("--seeds", action="append", default=[], metavar="FILE", help="a list of them; - reads stdin")


def add_address_flags(command: Any, **port: Any) -> None:
    """Add --host and --port. `port` holds argparse's options for the latter."""
    command.add_argument("--host", default="127.0.0.1", metavar="H", help="where to listen (default: %(default)s)")
    command.add_argument("--port", type=_port, metavar="N", **port)


def positive_int(text: str) -> int:
    """Parse a whole number above 0, as an argparse type."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 65536:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port")
    return int(text)
