"""What a crawl's summary would advise."""

from roundcrawl.query.advice import dead_end_advice, waste_advice
from roundcrawl.query.connection import querying


def advice_on(store):
    with querying(store, bounded=True) as connection:
        return "\n".join([*dead_end_advice(connection, store.settings), *waste_advice(connection, store.settings)])
