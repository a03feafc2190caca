"""The report's sections: for each, a query and how its answer is drawn."""

from typing import Any

from duckdb import DuckDBPyConnection

from roundcrawl.model.failures import OUTCOME
from roundcrawl.query.report import plots
from roundcrawl.query.report.markup import Html, nothing, table, tag
from roundcrawl.query.status import Status

_MOST_POINTS = 60
_MOST_ROWS = 10
_MOST_BROKEN = 50
_AGES = {"under 1 h": 1, "1 to 6 h": 6, "6 to 24 h": 24, "1 to 3 d": 72, "3 to 7 d": 168, "7 to 30 d": 720}
# Beyond so many rounds, neighbours are drawn as one, under the number of the first.
_SPAN = f"round // (SELECT max(round) // {_MOST_POINTS} + 1 FROM rounds)"


def sections(connection: DuckDBPyConnection, status: Status) -> list[Html]:
    def rows(query: str) -> list[tuple[Any, ...]]:
        return connection.execute(query).fetchall()

    def by_round(source: str, **series: str) -> tuple[list[object], plots.Series]:
        values = ", ".join(f"coalesce({value}, 0)::DOUBLE" for value in series.values())
        found = rows(f"SELECT min(round), {values} FROM {source} GROUP BY {_SPAN} ORDER BY 1")
        names = [name.replace("_", " ") for name in series]
        return [row[0] for row in found], {name: [row[at] for row in found] for at, name in enumerate(names, 1)}

    requests = by_round("rounds", answered="sum(requests - errors)", failed="sum(errors)")
    rate = by_round("rounds", pages_a_second="sum(pages) / nullif(sum(epoch(committed_at - started_at)), 0)")
    coverage = by_round(
        "(FROM coverage WHERE host IS NULL)", requested="arg_max(fetched, round)", known="arg_max(known, round)"
    )
    feed = by_round("rounds", new_or_changed="sum(upserts)", removed="sum(deletes)")
    outcomes = plots.bars(dict(rows(_OUTCOMES)), lambda outcome: int(not outcome.startswith(("HTTP 2", "HTTP 3"))))
    reasons = plots.bars(dict(list(status.reasons.items())[:_MOST_ROWS]), lambda _: 2)
    ages = dict(rows(_age_query()))
    freshness = plots.columns([*_AGES, "older"], {"pages": [ages.get(name, 0) for name in (*_AGES, "older")]})
    hosts = table(("Host", "State", "Documents", "Requests", "Median ms"), rows(_HOSTS), if_empty="No host yet.")
    copies = table(("Document", "Copies", "For example"), rows(_COPIES), if_empty="No page is a copy of another.")
    traps = table(("Host", "Held back", "Pattern"), rows(_TRAPS), if_empty="No URL has been held back as a trap.")
    broken = table(("Link", "Problem", "Pages", "Carried by"), rows(_BROKEN), if_empty="No link is known to be broken.")
    return [
        _section("Requests", "By round, robots.txt and sitemaps included.", plots.columns(*requests)),
        _section("Throughput", "Pages a second, from the start of a round to its commit.", plots.lines(*rate)),
        _section("Coverage", "Pages in scope at the end of each round.", plots.lines(*coverage)),
        _section("Changes", "Documents that each round sent to the feed.", plots.columns(*feed)),
        _section("Outcomes", "What requests for pages came to.", outcomes),
        _section("Left out", "Why URLs have no page.", reasons),
        _section(
            "Freshness", "Live pages, by the time since their last check.", freshness if ages else nothing("None.")
        ),
        _section("Top hosts", "By their documents.", hosts),
        _section("Copies", "The documents that have the most.", copies, is_wide=True),
        _section("Traps", "URL patterns that stopped yielding new content.", traps, is_wide=True),
        _section("Broken links", f"Up to {_MOST_BROKEN}, with the pages that carry them.", broken, is_wide=True),
    ]


def _section(title: str, about: str, content: Html, *, is_wide: bool = False) -> Html:
    return tag("section", tag("h2", title), tag("p", about), content, class_="wide" if is_wide else "half")


def _age_query() -> str:
    cases = " ".join(
        f"WHEN last_checked_at > now() - INTERVAL {hours} HOUR THEN '{name}'" for name, hours in _AGES.items()
    )
    return f"""SELECT CASE {cases} ELSE 'older' END, count(*) FROM internal.urls
               WHERE content_hash IS NOT NULL GROUP BY 1"""


_OUTCOMES = f"""
    SELECT {OUTCOME}, count(*) FROM fetches WHERE purpose = 'page'
    GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {_MOST_ROWS}"""
_HOSTS = f"""
    SELECT host, state, coalesce(documents, 0) AS documents, requests, milliseconds
    FROM (SELECT host, count(*) AS requests, approx_quantile(duration_ms, 0.5) AS milliseconds FROM fetches GROUP BY 1)
    LEFT JOIN (SELECT host, count(*) AS documents FROM internal.catalog WHERE standing = 'kept' GROUP BY 1) USING (host)
    LEFT JOIN hosts USING (host)
    ORDER BY documents DESC, requests DESC, host LIMIT {_MOST_ROWS}"""
_COPIES = f"SELECT copy_of, count(*), min(url) FROM duplicates GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {_MOST_ROWS}"
_TRAPS = f"""
    SELECT host, count(*), max(detail) FROM urls WHERE reason = 'trap'
    GROUP BY host, split_part(detail, ': only ', 1) ORDER BY 2 DESC, 1 LIMIT {_MOST_ROWS}"""
_BROKEN = f"""
    SELECT url, if(status >= 400, 'HTTP ' || status, reason), count(DISTINCT source_url), min(DISTINCT source_url, 3)
    FROM urls JOIN links ON target_url = url
    WHERE purpose = 'page' AND reason IN (
        'not_found', 'gone', 'http_error', 'server_error', 'redirect_loop', 'dns', 'connection', 'tls', 'timeout')
    GROUP BY 1, 2 ORDER BY 3 DESC, 1 LIMIT {_MOST_BROKEN}"""
