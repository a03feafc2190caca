"""`roundcrawl search`."""

from argparse import Namespace

from crawl_cli.output.formats import to_json
from crawl_cli.output.terminal import say, use_utf8
from crawl_cli.stores import store_of
from roundcrawl.model.wording import printable
from roundcrawl.query.followers.search import hits


def search(args: Namespace) -> None:
    use_utf8()
    filters = {"host": args.host, "kind": args.kind, "language": args.language}
    found = hits.search(store_of(args), " ".join(args.words), args.limit, filters, say)
    for hit in found:
        title = hit.title or hit.url
        trail = " > ".join([title, *(each for each in hit.headings if each not in title)])
        lines = [trail, f"  {hit.link}", f"  {hit.snippet}", ""]
        print(to_json(vars(hit)) if args.json else "\n".join(map(printable, lines)))
    if not found:
        say("Nothing matches. Try other words, or fewer quotes and filters. `roundcrawl status` counts the documents.")
