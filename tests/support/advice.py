"""What a crawl's summary would advise."""

from crawl_cli.output.advice import advice
from roundcrawl.query.connection import querying


def advice_on(store):
    with querying(store, bounded=True) as connection:
        return "\n".join(advice(connection, store.settings, has_ended=True))
