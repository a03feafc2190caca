"""Finds the site rules that used to match on a host and no longer do, which is how a scraper learns of a redesign."""

from roundcrawl.extract.scraping.rules import match_key
from roundcrawl.query.connection import querying, stream_rows
from roundcrawl.settings import Site
from roundcrawl.store.sql import queries_beside
from roundcrawl.store.store import Store

_sql = queries_beside(__file__)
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


def _keys(site: Site) -> set[str]:
    of_records = {match_key(rule.name, field) for rule in site.records for field in (None, *rule.fields)}
    return of_records | {match_key(None, field) for field in site.fields}
