"""What a crawl's summary would advise."""

from roundcrawl.query.connection import querying
from roundcrawl.query.dead_ends import dead_end_advice
from roundcrawl.query.waste import waste_advice


def advice_on(store):
    with querying(store, bounded=True) as connection:
        return "\n".join([*dead_end_advice(connection, store.settings), *waste_advice(connection, store.settings)])
