"""The report's plots of the crawl's course: for each, a query and how its answer is drawn."""

from duckdb import DuckDBPyConnection

from roundcrawl.query.connection import execute_query, stream_rows
from roundcrawl.query.report import plots
from roundcrawl.query.report.markup import Html, empty_note, section
from roundcrawl.store.sql import queries_beside

_sql = queries_beside(__file__)
_MOST_POINTS = 60
_AGES = {"< 1 h": 1, "< 6 h": 6, "< 1 d": 24, "< 3 d": 72, "< 7 d": 168, "< 30 d": 720}


def plot_sections(connection: DuckDBPyConnection) -> list[Html]:
    rounds = list(stream_rows(connection, _sql("by_round", most=_MOST_POINTS)))

    def by_round(*names: str) -> tuple[list[object], plots.Series]:
        series = {name.replace("_", " "): [row[name] or 0 for row in rounds] for name in names}
        return [row["round"] for row in rounds], series

    requests, feed = by_round("answered", "failed"), by_round("new_or_changed", "removed")
    rate, progress = by_round("pages_a_second"), by_round("requested", "known")
    ages = dict(execute_query(connection, _sql("ages", hours=list(_AGES.values()))).fetchall())
    freshness = plots.column_chart([*_AGES, "older"], {"pages": [ages.get(bin_, 0) for bin_ in range(len(_AGES) + 1)]})
    sections = (
        ("Requests", "By round, robots.txt and sitemaps included.", plots.column_chart(*requests)),
        ("Throughput", "Pages a second, from the start of a round to its commit.", plots.line_chart(*rate)),
        ("Progress", "URLs in scope at the end of each round.", plots.line_chart(*progress)),
        ("Changes", "Documents that each round sent to the feed.", plots.column_chart(*feed)),
        ("Freshness", "Live pages, by the time since their last check.", freshness if ages else empty_note("None.")),
    )
    return [section(*each, size="plot") for each in sections]
