"""`roundcrawl export`."""

from argparse import Namespace
from pathlib import Path

from crawl_cli.output.terminal import counted, say
from crawl_cli.stores import store_of
from roundcrawl.errors import InputError
from roundcrawl.query.exports import writing as query


def export(args: Namespace) -> None:
    if not args.folder or "://" in args.folder:
        raise InputError(f"an export goes to a local folder, not to {args.folder!r}")
    done = query.export(store_of(args), args.format, Path(args.folder), args.where)
    rows = counted(done.rows, "response" if args.format == "warc" else "document")
    say(f"Wrote {rows} to {', '.join(map(str, done.files))}")
