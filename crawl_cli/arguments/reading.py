"""The commands that read a store."""

from crawl_cli.arguments._shared import Commands, positive_int
from roundcrawl.query.exports import FORMATS


def declare(commands: Commands) -> None:
    search = commands.add("search", "reading.search:search", "find the chunks that best match some words")
    search.add_argument("words", nargs="+", metavar="QUERY", help='words, "a phrase", -unwanted, site:example.org')
    search.add_argument("--limit", type=positive_int, default=10, metavar="N", help="default: %(default)s")
    search.add_argument("--host", help="'*.example.org' covers all below too")
    search.add_argument("--kind", choices=("article", "documentation", "product", "listing", "forum", "file", "other"))
    search.add_argument("--language", metavar="CODE", help="such as en")
    search.add_argument("--json", action="store_true", help="print JSON Lines")
    sql = commands.add("sql", "reading.sql:sql", "query the store's views with DuckDB")
    sql.add_argument("query", metavar="QUERY")
    sql.add_argument("--format", choices=("table", "csv", "jsonl"), default="table")
    sql.add_argument("--raw", action="store_true", help="in CSV, leave formulas and control characters as they are")
    status = commands.add("status", "reading.status:status", "show progress, the queue, errors and freshness")
    status.add_argument("host", nargs="?", metavar="HOST")
    status.add_argument("--json", action="store_true")
    explain = commands.add("explain", "reading.explain:explain", "say why a page is in the store, or is not")
    explain.add_argument("url", metavar="URL")
    explain.add_argument("--json", action="store_true")
    report = commands.add(
        "report", "reading.report:report", "write one HTML page on the content, its faults and the crawl"
    )
    report.add_argument("--output", default="crawl-report.html", metavar="FILE", help="default: %(default)s")
    changes = commands.add("changes", "reading.changes:changes", "print the feed of changed documents as JSON Lines")
    changes.add_argument("--after", metavar="CURSOR", help="start after the event with this cursor")
    changes.add_argument("--since", metavar="WHEN", help="or start at a time: a span such as 1d, or an ISO 8601 date")
    changes.add_argument("--text", action="store_true", help="add the title, text and Markdown of each upsert")
    changes.add_argument("--diff", action="store_true", help="add what changed in each document")
    changes.add_argument("--chunks", action="store_true", help="the feed of the chunks that came and went")
    commands.add("mcp", "reading.mcp:mcp", "let an agent search, read and query the store, on stdin and stdout")
    export = commands.add("export", "reading.export:export", "write the corpus in another format")
    export.add_argument("format", choices=FORMATS)
    export.add_argument("folder", metavar="FOLDER", help="for delta, also s3://...")
    export.add_argument("--where", metavar="CONDITION", help="SQL that a row has to meet")
