"""The report's frame: its head, the headline figures, and the sections in a grid."""

from datetime import UTC, datetime
from importlib.resources import files

from roundcrawl.query.connection import querying
from roundcrawl.query.report.markup import Html, stylesheet, tag
from roundcrawl.query.report.sections import sections
from roundcrawl.query.status import Status, status
from roundcrawl.store.store import Store


def report_page(store: Store) -> str:
    current = status(store)
    with querying(store) as connection:
        grid = tag("main", *sections(connection, current))
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content="default-src 'none'; style-src 'unsafe-inline'"),
        tag("title", "Crawl report"),
        stylesheet((files("roundcrawl.query.report") / "style.css").read_text()),
    )
    name = current.store.rstrip("/").rpartition("/")[2]
    header = tag("header", tag("h1", "Crawl report"), tag("p", f"{name}, as of {datetime.now(UTC):%Y-%m-%d %H:%M} UTC"))
    return f"<!doctype html>\n{tag('html', head, tag('body', header, _headlines(current), grid), lang='en')}\n"


def _headlines(current: Status) -> Html:
    coverage = current.coverage or {}
    figures = {
        "Documents": f"{current.documents:,}",
        "Requests": f"{current.requests:,}",
        "Rounds": f"{current.rounds:,}",
        "Failed requests": _share(sum(current.errors.values()), current.requests),
        "Coverage": _share(coverage.get("fetched"), coverage.get("known")),
        "Estimated current": _share(coverage.get("share_current"), 1),
    }
    return tag("dl", *(tag("div", tag("dt", name), tag("dd", value)) for name, value in figures.items()))


def _share(part: float | None, whole: float | None) -> str:
    return "none" if part is None or not whole else f"{round(100 * part / whole, 1):g}%"
