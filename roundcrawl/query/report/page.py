"""The report's frame: its head, the headline figures, and the sections in a grid."""

from datetime import UTC, datetime
from importlib.resources import files

from roundcrawl.model.wording import counted
from roundcrawl.query.connection import querying
from roundcrawl.query.report.lists import Listing, list_section, read_lists
from roundcrawl.query.report.markup import Html, anchor_of, stylesheet, tag
from roundcrawl.query.report.sections import plot_sections
from roundcrawl.query.status import Status, status
from roundcrawl.store.store import Store

_NAMED_SITES = 3


def report_page(store: Store) -> str:
    current = status(store)
    with querying(store) as connection:
        lists, plots = read_lists(connection), plot_sections(connection)
    title = _title(lists["Sites"])
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content="default-src 'none'; style-src 'unsafe-inline'"),
        tag("meta", http_equiv="X-DNS-Prefetch-Control", content="off"),
        tag("meta", name="referrer", content="no-referrer"),
        tag("title", title),
        stylesheet((files("roundcrawl.query.report") / "style.css").read_text()),
    )
    name = current.store.rstrip("/").rpartition("/")[2]
    work = f"{counted(current.requests, 'request')} in {counted(current.rounds, 'round')}"
    header = tag("header", tag("h1", title), tag("p", f"{name}: {work}, as of {datetime.now(UTC):%Y-%m-%d %H:%M} UTC"))
    grid = tag("main", *(list_section(*each) for each in lists.items()), *plots)
    body = tag("body", header, _headlines(current, lists), grid)
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _title(sites: Listing) -> str:
    names = ", ".join(row["host"] for row in sites.first_rows[:_NAMED_SITES])
    more = f" and {counted(sites.rows - _NAMED_SITES, 'more host')}" if sites.rows > _NAMED_SITES else ""
    return f"Crawl of {names}{more}" if names else "Crawl report"


def _headlines(current: Status, lists: dict[str, Listing]) -> Html:
    """Give counts, since a share of the URLs that were requested says nothing of what they gave."""
    figures = {
        "Documents": current.documents,
        "Not yet requested": current.coverage["known"] - current.coverage["fetched"] if current.coverage else 0,
        "Failed requests": sum(current.errors.values()),
    }
    tiles = [tag("div", tag("dt", name), tag("dd", f"{count:,}")) for name, count in figures.items()]
    for title, listing in lists.items():
        if listing.spec.is_fault:
            name, count = tag("a", title, href=f"#{anchor_of(title)}"), f"{listing.total:,}"
            tiles.append(tag("div", tag("dt", name), tag("dd", count, class_="fault" if listing.total else "fine")))
    return tag("dl", *tiles)
