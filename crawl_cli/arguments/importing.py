"""The command that takes in what other crawlers have fetched."""

from pathlib import Path

from crawl_cli.arguments._shared import Commands

POSITION = 15


def declare(commands: Commands) -> None:
    importing = commands.add("import", "importing:import_files", "take the responses in WARC or WACZ files")
    importing.add_argument("files", nargs="+", type=Path, metavar="FILE", help="plain or gzipped")
