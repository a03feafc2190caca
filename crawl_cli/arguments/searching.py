"""The command that searches a store."""

from crawl_cli.arguments._shared import Commands, positive_int

POSITION = 19


def declare(commands: Commands) -> None:
    search = commands.add("search", "reading.search:search", "find the chunks that best match some words")
    search.add_argument("words", nargs="+", metavar="QUERY", help='words, "a phrase", -unwanted, site:example.org')
    search.add_argument("--limit", type=positive_int, default=10, metavar="N", help="default: %(default)s")
    search.add_argument("--host", help="'*.example.org' covers all below too")
    search.add_argument("--kind", choices=("article", "documentation", "product", "listing", "forum", "file", "other"))
    search.add_argument("--language", metavar="CODE", help="such as en")
    search.add_argument("--json", action="store_true", help="print JSON Lines")
