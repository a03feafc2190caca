"""The report's sections: for each, a query and how its answer is drawn."""

from duckdb import DuckDBPyConnection

from roundcrawl.model.failures import OUTCOME
from roundcrawl.query.connection import execute_query, stream_rows
from roundcrawl.query.report import plots
from roundcrawl.query.report.markup import Html, empty_note, table, tag
from roundcrawl.query.status import Status
from roundcrawl.store.sql import Relation, queries_beside, query

_sql = queries_beside(__file__)
_MOST_POINTS = 60
_MOST_ROWS = 10
_MOST_BROKEN = 50
_UNFOLDED, _MOST_CARRIERS = 3, 1000  # of the pages that carry one broken link
_AGES = {"under 1 h": 1, "1 to 6 h": 6, "6 to 24 h": 24, "1 to 3 d": 72, "3 to 7 d": 168, "7 to 30 d": 720}
_OUTCOMES = f"SELECT {OUTCOME}, count(*) FROM fetches WHERE purpose = 'page' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $most"
_COPIES = "SELECT copy_of, count(*), min(url) FROM duplicates GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $most"
_TRAPS = """SELECT host, count(*), max(detail) FROM urls WHERE reason = 'trap'
    GROUP BY host, split_part(detail, ': only ', 1) ORDER BY 2 DESC, 1 LIMIT $most"""


def sections(connection: DuckDBPyConnection, status: Status) -> list[Html]:
    rounds = list(stream_rows(connection, _sql("by_round", most=_MOST_POINTS)))

    def by_round(*names: str) -> tuple[list[object], plots.Series]:
        series = {name.replace("_", " "): [row[name] or 0 for row in rounds] for name in names}
        return [row["round"] for row in rounds], series

    def listing(headings: tuple[str, ...], rows: Relation, if_empty: str) -> Html:
        return table(headings, execute_query(connection, rows).fetchall(), if_empty=if_empty)

    requests, feed = by_round("answered", "failed"), by_round("new_or_changed", "removed")
    rate, coverage = by_round("pages_a_second"), by_round("requested", "known")
    answers = dict(execute_query(connection, query(_OUTCOMES, most=_MOST_ROWS)).fetchall())
    outcomes = plots.bar_chart(answers, lambda outcome: int(not outcome.startswith(("HTTP 2", "HTTP 3"))))
    reasons = plots.bar_chart(dict(list(status.reasons.items())[:_MOST_ROWS]), lambda _: 2)
    ages = dict(execute_query(connection, _sql("ages", hours=list(_AGES.values()))).fetchall())
    freshness = plots.column_chart([*_AGES, "older"], {"pages": [ages.get(bin_, 0) for bin_ in range(len(_AGES) + 1)]})
    hosts = listing(
        ("Host", "State", "Documents", "Requests", "Median ms"), _sql("top_hosts", most=_MOST_ROWS), "No host yet."
    )
    copies = listing(
        ("Document", "Copies", "For example"), query(_COPIES, most=_MOST_ROWS), "No page is a copy of another."
    )
    traps = listing(
        ("Host", "Held back", "Pattern"), query(_TRAPS, most=_MOST_ROWS), "No URL has been held back as a trap."
    )
    broken = _broken_links(connection)
    return [
        _section("Requests", "By round, robots.txt and sitemaps included.", plots.column_chart(*requests)),
        _section("Throughput", "Pages a second, from the start of a round to its commit.", plots.line_chart(*rate)),
        _section("Coverage", "Pages in scope at the end of each round.", plots.line_chart(*coverage)),
        _section("Changes", "Documents that each round sent to the feed.", plots.column_chart(*feed)),
        _section("Outcomes", "What requests for pages came to.", outcomes),
        _section("Left out", "Why URLs have no page.", reasons),
        _section(
            "Freshness", "Live pages, by the time since their last check.", freshness if ages else empty_note("None.")
        ),
        _section("Top hosts", "By their documents.", hosts),
        _section("Copies", "The documents that have the most.", copies, is_wide=True),
        _section("Traps", "URL patterns that stopped yielding new content.", traps, is_wide=True),
        _section("Broken links", f"Up to {_MOST_BROKEN}, with the pages that carry them.", broken, is_wide=True),
    ]


def _section(title: str, about: str, content: Html, *, is_wide: bool = False) -> Html:
    return tag("section", tag("h2", title), tag("p", about), content, class_="wide" if is_wide else "half")


def _broken_links(connection: DuckDBPyConnection) -> Html:
    rows = execute_query(connection, _sql("broken_links", most=_MOST_BROKEN, most_pages=_MOST_CARRIERS)).fetchall()
    shown = [(link, problem, pages, _carriers(urls, pages)) for link, problem, pages, urls in rows]
    return table(("Link", "Problem", "Pages", "Carried by"), shown, if_empty="No link is known to be broken.")


def _carriers(urls: list[str], pages: int) -> Html:
    lines = [tag("div", url) for url in urls]
    if pages > len(urls):
        lines.append(empty_note(f"The first query in docs/queries.md lists these and the other {pages - len(urls):,}."))
    rest = tag("details", tag("summary", f"{pages - _UNFOLDED:,} more"), *lines[_UNFOLDED:])
    return tag("div", *lines[:_UNFOLDED], rest if pages > _UNFOLDED else None)
