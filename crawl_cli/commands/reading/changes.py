"""`roundcrawl changes`."""

import sys
from argparse import Namespace

from crawl_cli.output.formats import to_json
from crawl_cli.output.terminal import say, use_utf8
from crawl_cli.stores import command_for, store_of
from roundcrawl.errors import InputError
from roundcrawl.model.wording import counted, printable
from roundcrawl.query import feed
from roundcrawl.query.connection import first_row, querying
from roundcrawl.store.store import Store

_UNCUT = "SELECT count(*) AS documents FROM documents WHERE markdown IS NULL"


def changes(args: Namespace) -> None:
    use_utf8()
    if args.chunks:
        _print_chunks(args, store_of(args))
        return
    left_out = (() if args.text else ("title", "text", "markdown", "comments")) + (() if args.diff else ("diff",))
    for change in feed.changes(store_of(args), args.after, since=args.since, text=args.text, diff=args.diff):
        if args.diff and not args.text and sys.stdout.isatty():
            lines = [f"{change.cursor}  {change.reason}  {change.url}", *(change.diff or "").splitlines()]
            print("\n".join(map(printable, lines)))
        else:
            print(to_json({name: value for name, value in vars(change).items() if name not in left_out}))


def _print_chunks(args: Namespace, store: Store) -> None:
    if args.diff:
        raise InputError("--diff compares documents, so it does not go with --chunks")
    for change in feed.chunk_changes(store, args.after, since=args.since):
        print(to_json(vars(change)))
    if args.after is None and any(file.format == 1 for file in store.head().files):
        with querying(store) as connection:
            if uncut := first_row(connection, _UNCUT)["documents"]:
                say(f"There are no chunks yet for {counted(uncut, 'older document')}: {command_for(args, 'reprocess')}")
