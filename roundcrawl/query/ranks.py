"""Reads the view `ranks`, without loading what it takes to rank."""

from roundcrawl.query.connection import querying
from roundcrawl.store.store import Store


def count_ranks(store: Store) -> int:
    with querying(store, bounded=True) as connection:
        return int(connection.sql("SELECT count(*) FROM ranks").fetchall()[0][0])
