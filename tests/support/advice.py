"""What a crawl's summary would advise."""

from roundcrawl.query.advice import about_dead_ends, about_waste
from roundcrawl.query.connection import querying


def advice_on(store):
    with querying(store, bounded=True) as connection:
        return "\n".join([*about_dead_ends(connection, store.settings), *about_waste(connection, store.settings)])
