"""Every command and flag. Each command names the `module:function` in `commands` that runs it."""

import argparse
import os
from collections.abc import Sequence
from typing import Any, NoReturn

from roundcrawl.errors import InputError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


class _Commands:
    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def add(self, name: str, run: str, does: str) -> Any:
        command = self._commands.add_parser(name, help=does, description=does, allow_abbrev=False)
        command.set_defaults(run=run)
        common = command.add_argument_group("for every command")
        store, config = os.environ.get("ROUNDCRAWL_STORE"), os.environ.get("ROUNDCRAWL_CONFIG")
        common.add_argument("--store", default=store or None, help="a folder or s3://... (default: ./crawl-store)")
        common.add_argument("--config", default=config or None, help="a TOML file of settings (default: ./crawl.toml)")
        common.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="one setting")
        return command

    def add_control(self, name: str, does: str, *, host: bool = False, until: bool = False, why: bool = False) -> Any:
        command = self.add(name, f"controls:{name}", does)
        if host:
            command.add_argument("host", metavar="HOST", help="covers every port and scheme")
        command.add_argument("--reason", required=why, help="why, for the record")
        if until:
            command.add_argument("--until", metavar="WHEN", help="a span such as 90m or 7d, or an ISO 8601 time in UTC")
        return command


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="roundcrawl", description="A polite web crawler: rounds in Dagster, Parquet out.")
    commands = _Commands(parser)
    for add in (_crawling, _reading, _controls, _upkeep):
        add(commands)
    args, rest = parser.parse_known_args(argv)
    if rest and hasattr(args, "urls") and not any(word.startswith("-") for word in rest):
        args.urls += rest  # URLs on both sides of a flag
    elif rest:
        raise InputError(f"unknown argument {rest[0]!r} (see `roundcrawl {args.command} --help`)")
    return args


def _crawling(commands: _Commands) -> None:
    commands.add("demo", "demo:demo", "crawl a small built-in web on loopback")
    crawl = commands.add("crawl", "crawl:crawl", "run rounds until nothing is due; running it again resumes")
    _seeds(crawl)
    crawl.add_argument("--max-pages", type=_positive, metavar="N", help="stop after N pages in this run")
    crawl.add_argument("--max-rounds", type=_positive, metavar="N", help="stop after N rounds in this run")
    crawl.add_argument("--watch", action="store_true", help="stay up, and crawl whatever falls due")
    _listening(commands.add("ui", "ui:ui", "serve the Dagster UI, with its daemon, on this store"), default=3000)
    _listening(commands.add("pings", "pings:pings", "receive IndexNow pings at /indexnow"), required=True)


def _reading(commands: _Commands) -> None:
    sql = commands.add("sql", "sql:sql", "query the store's views with DuckDB")
    sql.add_argument("query", metavar="QUERY")
    sql.add_argument("--format", choices=("table", "csv", "jsonl"), default="table")
    sql.add_argument("--raw", action="store_true", help="in CSV, do not guard text that a spreadsheet would run")
    status = commands.add("status", "status:status", "show progress, the queue, errors and freshness")
    status.add_argument("host", nargs="?", metavar="HOST")
    status.add_argument("--json", action="store_true")
    explain = commands.add("explain", "explain:explain", "say why a page is in the store, or is not")
    explain.add_argument("url", metavar="URL")
    explain.add_argument("--json", action="store_true")
    report = commands.add("report", "report:report", "write one HTML page with plots")
    report.add_argument("--output", default="crawl-report.html", metavar="FILE", help="default: %(default)s")
    changes = commands.add("changes", "changes:changes", "print the feed of changed documents as JSON Lines")
    changes.add_argument("--after", metavar="CURSOR", help="start after the event with this cursor")
    changes.add_argument("--text", action="store_true", help="add the title and text of each upsert")
    export = commands.add("export", "export:export", "write the corpus in another format")
    export.add_argument("format", choices=("warc", "jsonl", "parquet"))
    export.add_argument("folder", metavar="FOLDER")
    export.add_argument("--where", metavar="CONDITION", help="SQL that a row has to meet")


def _controls(commands: _Commands) -> None:
    _seeds(commands.add_control("seed", "add seeds, for the running crawl or the next"))
    recrawl = commands.add_control("recrawl", "fetch pages again, ahead of other work")
    recrawl.add_argument("urls", nargs="*", metavar="URL")
    recrawl.add_argument("--host", metavar="HOST", help="every page of this host")
    recrawl.add_argument("--all", action="store_true", help="every page")
    commands.add_control("block", "send no more requests to a host", host=True, until=True, why=True)
    commands.add_control("unblock", "lift a block", host=True)
    throttle = commands.add_control("throttle", "slow a host down", host=True, until=True, why=True)
    throttle.add_argument(
        "--delay", type=float, required=True, metavar="S", help="seconds between requests; 0 lifts it"
    )
    commands.add_control("pause", "send no more requests at all", until=True)
    commands.add_control("resume", "lift a pause")
    commands.add_control("purge", "block a host, and delete its text and bodies", host=True, why=True)


def _upkeep(commands: _Commands) -> None:
    commands.add("reprocess", "upkeep:reprocess", "derive pages again from their stored bodies, with no request")
    commands.add("compact", "upkeep:compact", "merge files, expire the archive and delete orphans")
    commands.add("verify", "verify:verify", "check every manifest, checksum and count")
    backup = commands.add("backup", "backup:backup", "copy the store, even while it is being crawled")
    backup.add_argument("destination", metavar="DESTINATION", help="a folder or s3://...")
    reshard = commands.add("reshard", "upkeep:reshard", "change the number of shards")
    reshard.add_argument("shards", type=_positive, metavar="N")


def _seeds(command: Any) -> None:
    command.add_argument("urls", nargs="*", metavar="URL", help="a URL or a host name")
    command.add_argument("--seeds", action="append", default=[], metavar="FILE", help="a list of them; - reads stdin")


def _listening(command: Any, **port: Any) -> None:
    command.add_argument("--host", default="127.0.0.1", metavar="H", help="where to listen (default: %(default)s)")
    command.add_argument("--port", type=_port, metavar="N", **port)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 65536:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port")
    return int(text)
