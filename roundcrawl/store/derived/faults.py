"""Holds the derived tables against a scan of the known URLs."""

from collections.abc import Iterator

from roundcrawl.store.database import Database
from roundcrawl.store.derived.host_totals import coming, counted_at, scanned, with_freshness
from roundcrawl.store.derived.url_index import entries_of, indexed_shards, unpacked
from roundcrawl.store.manifests import Commit
from roundcrawl.store.schema import DUE_TIMES, HOST_TOTALS, URL_INDEX, URLS
from roundcrawl.store.sql import Relation, queries_beside

_sql = queries_beside(__file__)


def derived_faults(db: Database, head: Commit) -> Iterator[Relation]:
    """Each gives a row for each case: the table at fault, what is wrong, and where."""
    for shard, now in counted_at(db, head.files_of(HOST_TOTALS)).items():
        urls, index, totals, due_times = (
            db.current(table, head.files_of(table, [shard])) for table in (URLS, URL_INDEX, HOST_TOTALS, DUE_TIMES)
        )
        if indexed_shards(head.files_of(URL_INDEX, [shard])):
            yield _sql("index_faults", stored=unpacked(index), fresh=entries_of(urls, now), now=now)
        fresh = with_freshness(scanned(urls, now), now)
        yield _sql("totals_faults", stored=with_freshness(totals, now), fresh=fresh)
        yield _sql("due_time_faults", stored=due_times, fresh=coming(urls, now), now=now)
