"""Finds the selectors of `keep` and `drop` that match on no page, as one with a typing error does."""

from roundcrawl.query.connection import querying, stream_rows
from roundcrawl.store.sql import queries_beside
from roundcrawl.store.store import Store

_sql = queries_beside(__file__)


def unmatched_selectors(store: Store) -> list[str]:
    """Return a message for each such selector. In a table for many hosts, a match on one of them is enough."""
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
