"""Brings the totals of each host up to the end of a round, and writes those of the shards that keep them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from roundcrawl.store.database import Database
from roundcrawl.store.derived.host_totals import HostTotals, future_due_times, with_freshness
from roundcrawl.store.derived.url_index import indexed_shards, unpack_entries
from roundcrawl.store.manifests import DataFile, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import DUE_TIMES, FRONTIER, HOST_TOTALS, LINK_UPDATES, URL_INDEX, URLS
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import Relation, queries_beside, query, union

_sql = queries_beside(__file__)


@dataclass(frozen=True)
class CountedTotals:
    """The totals of some shards at the end of a round, and the files that were written for them."""

    by_host: Relation  # every host's totals, with their freshness
    touched: Relation  # the hosts whose URLs the round has changed
    now: datetime
    files: list[DataFile]


def count_urls(db: Database, round_: OpenRound, shards: Collection[int], now: float) -> CountedTotals:
    """Count each host's URLs after dedup_set: by a scan in a small shard, and by the changes in a large one."""
    number, after = round_.number, round_.as_of(Stage.DEDUP, shards)
    added = round_.written(Stage.DEDUP, shards)
    written, updates = db.all(URLS, added), db.all(LINK_UPDATES, added)
    totals = HostTotals(db, round_.head, shards, now)

    def urls_of(hosts: Relation | None) -> Relation:
        return db.current(URLS, after, hosts, by="host")

    rewritten, gains, due_times = written, [], []
    if totals.kept:
        entries = unpack_entries(db.all(URL_INDEX, Snapshot.of(added, totals.kept)))
        own = "FROM written SEMI JOIN (FROM entries WHERE is_new = $is_new) USING (url_id)"
        new, old = (query(own, written=written, entries=entries, is_new=is_new) for is_new in (True, False))
        rewritten = db.materialize("SELECT url_id, host, shard FROM old", old=old)
        raised = db.materialize(_sql("raised_urls", updates=updates, entries=entries, written=written))
        gains = [totals.gain_by_new(new), totals.gain_by_links(raised)]
        replaced = _committed_rows(db, round_, shards, rewritten)
        later, earlier = (future_due_times(urls, totals.now) for urls in (union(new, old), replaced))
        due_times.append(_sql("changed_due_times", coming=later, earlier=earlier, raised=raised, now=totals.now))
    changed = db.materialize(totals.changed(urls_of, union(rewritten, totals.with_overdue_hot_pages()), *gains))

    if starting := indexed_shards(after) - set(totals.kept):
        urls = db.current(URLS, Snapshot.of(after, starting))
        due_times.append(future_due_times(urls, totals.now))
    files = []
    if keeping := {*totals.kept, *starting}:
        text = "SELECT *, $now AS counted_at FROM changed WHERE shard IN $shards"
        files += db.write(HOST_TOTALS, query(text, changed=changed, now=totals.now, shards=keeping), number)
        files += db.write(DUE_TIMES, union(*due_times), number)
    touched = query("SELECT host FROM written UNION ALL SELECT host FROM updates", written=written, updates=updates)
    return CountedTotals(with_freshness(totals.with_unchanged(changed), totals.now), touched, totals.now, files)


def _committed_rows(db: Database, round_: OpenRound, shards: Collection[int], ids: Relation) -> Relation:
    """Most are in the batch as they were committed, which spares reading their hosts."""
    first = round_.written(Stage.FRONTIER, shards)
    unedited = "FROM frontier SEMI JOIN ids USING (url_id) ANTI JOIN edited USING (url_id)"
    chosen = query(unedited, frontier=db.all(FRONTIER, first), ids=ids, edited=db.all(URLS, first))
    others = db.materialize("FROM ids ANTI JOIN chosen USING (url_id)", ids=ids, chosen=chosen)
    return union(chosen, db.current(URLS, round_.committed(shards), others))
