"""Finds the rules of `[[site]]` tables that do not match, as after a redesign or a typing error, or are missing."""

import json

from duckdb import DuckDBPyConnection

from roundcrawl.extract.scraping.rules import match_key
from roundcrawl.query.connection import querying, stream_rows
from roundcrawl.query.syntax import syntax_nodes, tables_in
from roundcrawl.settings import Settings, Site
from roundcrawl.store.sql import queries_beside
from roundcrawl.store.store import Store

_sql = queries_beside(__file__)
_NO_RECORDS = (
    "The view `records` is empty. It takes a [[site.records]] rule that matches (see docs/records.md): "
    "check yours with `roundcrawl try URL`, then run `roundcrawl reprocess` to read the stored pages."
)
_MOST_HOSTS = 3
_RECENT_PAGES = 10  # so that one page that has sold out says nothing about a host that has many


def broken_rules(store: Store, host: str | None = None) -> list[str]:
    """Return a message for each rule that has stopped matching and is still in the settings."""
    if not any(site.fields or site.records for site in store.settings.site):
        return []
    with querying(store) as connection:
        return [
            f"{row['host']}: {row['rule']} has stopped matching on {row['lost']} of the last {row['pages']} pages "
            f"that had it, such as {row['example']}"
            for row in stream_rows(connection, _sql("status/broken_rules", recent=_RECENT_PAGES))
            if host in (None, row["host"]) and row["rule"] in _keys(store.settings.for_host(row["host"]))
        ]


def unmatched_selectors(store: Store) -> list[str]:
    """Return a message for each selector of `keep` and `drop` that matches on no page of any of its table's hosts."""
    sites = [site for site in store.settings.site if site.keep or site.drop]
    if not sites:
        return []
    with querying(store) as connection:
        rows = list(stream_rows(connection, _sql("status/selector_matches")))
    lines = []
    for site in sites:
        for name, selector in [*(("keep", css) for css in site.keep), *(("drop", css) for css in site.drop)]:
            tried = [row for row in rows if row["rule"] == f"{name} {selector}" and site.applies_to(row["host"])]
            if tried and not any(row["found"] for row in tried):
                pages = sum(row["pages"] for row in tried)
                lines.append(f"{site.host}: the selector {selector!r} in {name} matches on no page, of {pages:,} tried")
    return lines


def noise_advice(connection: DuckDBPyConnection, settings: Settings) -> list[str]:
    """Name the `drop` that would quiet a line which changes on many pages, for the first few hosts that have one."""
    loud = connection.sql("SELECT host, selector FROM internal.noise WHERE selector <> '' ORDER BY 1").fetchall()
    missing = [(host, selector) for host, selector in loud if selector not in settings.for_host(host).drop]
    lines = ["One line changes on many pages, and makes an event each time. If it is noise, set:"] if missing else []
    for host, selector in missing[:_MOST_HOSTS]:
        drop = json.dumps([*settings.for_host(host).drop, selector], ensure_ascii=False)
        lines += ["  [[site]]", f'  host = "{host}"', f"  drop = {drop}"]
    return lines


def records_advice(connection: DuckDBPyConnection, query: str) -> str | None:
    """Say how to get records, if `query` reads that view and it is empty."""
    if "records" not in query.lower() or "records" not in tables_in(syntax_nodes(connection, query)):
        return None
    return None if connection.execute("SELECT 1 FROM records LIMIT 1").fetchall() else _NO_RECORDS


def _keys(site: Site) -> set[str]:
    of_records = {match_key(rule.name, field) for rule in site.records for field in (None, *rule.fields)}
    return of_records | {match_key(None, field) for field in site.fields}
