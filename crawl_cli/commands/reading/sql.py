"""`roundcrawl sql`."""

from argparse import Namespace
from itertools import chain

from crawl_cli.output.formats import write_csv, write_jsonl, write_table
from crawl_cli.output.terminal import use_utf8
from crawl_cli.stores import store_of
from roundcrawl.errors import InputError
from roundcrawl.query.connection import querying

_ROWS_AT_ONCE = 200


def sql(args: Namespace) -> None:
    if not args.query.strip(" \t\r\n;"):
        raise InputError("the query is empty")
    with querying(store_of(args)) as connection:
        result = connection.execute(args.query.encode(errors="replace").decode())
        names = [column[0] for column in (result.description if result else None) or ()]
        if not names:
            return
        first = result.fetchmany(_ROWS_AT_ONCE)  # so that most errors come before any output
        rows = chain(first, chain.from_iterable(iter(lambda: result.fetchmany(_ROWS_AT_ONCE), [])))
        if args.format == "table":
            write_table(names, rows)
            return
        use_utf8()
        if args.format == "csv":
            write_csv(names, rows, raw=args.raw)
        else:
            write_jsonl(names, rows)
