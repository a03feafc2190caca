"""`roundcrawl export`."""

from argparse import Namespace
from importlib import import_module

from crawl_cli.output.terminal import say
from crawl_cli.stores import store_of
from roundcrawl.model.wording import counted


def export(args: Namespace) -> None:
    done = import_module(f"roundcrawl.query.exports.{args.format}").export(store_of(args), args.folder, args.where)
    say(f"Wrote {counted(done.rows, done.noun)} to {', '.join(map(str, done.paths))}")
