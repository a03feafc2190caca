"""Checks the derived tables against a scan of the known URLs."""

from collections.abc import Iterator

from roundcrawl.store.database import Database
from roundcrawl.store.derived.host_totals import counted_at, future_due_times, scan_totals, with_freshness
from roundcrawl.store.derived.url_index import entries_of, unpack_entries
from roundcrawl.store.manifests import Commit
from roundcrawl.store.schema import DUE_TIMES, HOST_TOTALS, URL_INDEX, URLS
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import Relation, queries_beside

_sql = queries_beside(__file__)


def derived_faults(db: Database, head: Commit) -> Iterator[Relation]:
    """Yield queries with a row for each fault: its table, what is wrong, and where."""
    for shard, now in counted_at(db, head).items():
        own = Snapshot.of(head, [shard])
        urls, index, totals, due_times = (db.current(table, own) for table in (URLS, URL_INDEX, HOST_TOTALS, DUE_TIMES))
        if own.has(URL_INDEX):
            yield _sql("index_faults", stored=unpack_entries(index), fresh=entries_of(urls, now), now=now)
        fresh = with_freshness(scan_totals(urls, now), now)
        yield _sql("totals_faults", stored=with_freshness(totals, now), fresh=fresh)
        yield _sql("due_time_faults", stored=due_times, fresh=future_due_times(urls, now), now=now)
