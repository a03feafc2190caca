"""`roundcrawl sql`."""

from argparse import Namespace
from itertools import chain

from duckdb import DuckDBPyConnection

from crawl_cli.output.formats import with_json_parsed, write_csv, write_jsonl, write_table
from crawl_cli.output.terminal import say, use_utf8
from crawl_cli.stores import store_of
from roundcrawl.errors import InputError
from roundcrawl.query.connection import querying
from roundcrawl.query.site_rules import records_advice

_ROWS_AT_ONCE = 200


def sql(args: Namespace) -> None:
    if not args.query.strip(" \t\r\n;"):
        raise InputError("the query is empty")
    query = args.query.encode(errors="replace").decode()
    with querying(store_of(args)) as connection:
        result = connection.execute(query)
        if result and result.description:
            _write_rows(args, result)
        if advice := records_advice(connection, query):
            say(advice)


def _write_rows(args: Namespace, result: DuckDBPyConnection) -> None:
    names, types = [column[0] for column in result.description], [column[1] for column in result.description]
    first = result.fetchmany(_ROWS_AT_ONCE)  # so that most errors come before any output
    rows = chain(first, chain.from_iterable(iter(lambda: result.fetchmany(_ROWS_AT_ONCE), [])))
    if args.format == "table":
        write_table(names, rows)
        return
    use_utf8()
    if args.format == "csv":
        write_csv(names, rows, raw=args.raw)
    else:
        write_jsonl(names, with_json_parsed(rows, types))
