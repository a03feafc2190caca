"""Totals over each host's known URLs, kept from round to round.

A total can only grow without a scan. So a host is read again when one of its URLs has been rewritten, as by a visit.
New URLs, links to known ones and URLs that fall due are added to what is stored.
"""

from collections.abc import Callable, Collection
from datetime import UTC, datetime

from roundcrawl.store import sql
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import Commit
from roundcrawl.store.schema import DUE_TIMES, HOST_TOTALS
from roundcrawl.store.snapshot import Snapshot, Source
from roundcrawl.store.sql import Relation, queries_beside, query, union

_sql = queries_beside(__file__)
UrlsOf = Callable[[Relation | None], Relation]  # the known URLs of the hosts in a relation, or else all


class HostTotals:
    """The totals of `shards` as of `now`, which is never before the time that they have been counted up to.

    `kept` lists the large shards, whose totals are stored. The others are scanned.
    """

    def __init__(self, db: Database, head: Commit, shards: Collection[int], now: float) -> None:
        self._db = db
        self._committed = Snapshot.of(head, shards)
        self._counted_at = counted_at(db, self._committed)
        self.stored = db.current(HOST_TOTALS, self._committed)
        self.kept = [shard for shard in shards if shard in self._counted_at]
        self._others = [shard for shard in shards if shard not in self._counted_at]
        self.now = max([datetime.fromtimestamp(now, UTC), *self._counted_at.values()])

    def changed(self, urls_of: UrlsOf, rewritten: Relation, *gains: Relation) -> Relation:
        """Return the totals that differ from those stored. `rewritten` has the host and shard of each rewritten URL."""
        if not self.kept:
            return scan_totals(urls_of(None), self.now)
        db = self._db
        stale = db.materialize("SELECT DISTINCT host FROM urls WHERE shard IN $kept", urls=rewritten, kept=self.kept)
        gained = db.materialize(
            "FROM gains ANTI JOIN stale USING (host)", gains=union(self._fallen_due(), *gains), stale=stale
        )
        before = query("FROM stored SEMI JOIN gained USING (host)", stored=self.stored, gained=gained)
        parts = [_sql("added_totals", parts=union(before, gained))]
        if stale.count:
            parts.append(scan_totals(urls_of(stale), self.now))
        if self._others:
            urls = query("FROM urls WHERE is_among(shard, $shards)", urls=urls_of(None), shards=self._others)
            parts.append(scan_totals(urls, self.now))
        return union(*parts)

    def with_unchanged(self, changed: Relation) -> Relation:
        """Return `changed` with the stored totals of all other hosts."""
        if not self.kept:
            return changed
        return union(changed, query("FROM stored ANTI JOIN changed USING (host)", stored=self.stored, changed=changed))

    def with_overdue_hot_pages(self) -> Relation:
        """Return the hosts that have overdue hot pages, which only a scan can count."""
        text = "SELECT host, shard FROM stored WHERE hot_checked_at < $now - INTERVAL 1 HOUR"
        return query(text, stored=self.stored, now=self.now)

    def gain_by_new(self, urls: Relation) -> Relation:
        """Return what new URLs add to their hosts' totals."""
        return query("SELECT * EXCLUDE (scanned_at, ages, unchanged) FROM totals", totals=scan_totals(urls, self.now))

    def gain_by_links(self, raised: Relation) -> Relation:
        """Return what the URLs that links have given a higher priority add to their hosts' totals."""
        return _sql("raised_totals", raised=raised, stored=self.stored, now=self.now)

    def _fallen_due(self) -> Relation:
        parts = []
        for shard, since in self._counted_at.items():
            files = Snapshot.of(self._committed, [shard]).files(DUE_TIMES)
            rows = sql.current_rows(DUE_TIMES, files, self._db.store.blobs.uri, "due_at > $since AND due_at <= $now")
            parts.append(query(rows.text, since=since, now=self.now))
        return _sql("fallen_due", fallen=union(*parts))


def counted_at(db: Database, source: Source) -> dict[int, datetime]:
    """Return, for each shard that stores totals, the time up to which they count what has fallen due."""
    if not (totals := Snapshot.of(source).files(HOST_TOTALS)):
        return {}
    newest = {file.shard: file.last_round for file in sorted(totals, key=lambda file: file.last_round)}
    rows = db.all(HOST_TOTALS, [file for file in totals if file.last_round == newest[file.shard]])
    times = db.arrow("SELECT shard, max(counted_at) AS counted_at FROM totals GROUP BY shard", totals=rows)
    return {row["shard"]: row["counted_at"].astimezone(UTC) for row in times.to_pylist()}


def scan_totals(urls: Relation, now: datetime) -> Relation:
    """Count the totals of each host from all its rows in `urls`."""
    return _sql("scanned_totals", urls=urls, now=now)


def with_freshness(totals: Relation, now: datetime) -> Relation:
    """Add to `totals` the ages of live pages at `now`, and how many are expected to be unchanged."""
    return _sql("freshness", totals=totals, now=now)


def future_due_times(urls: Relation, now: datetime) -> Relation:
    """Return the rows of `due_times` for `urls`, without the column `round`."""
    return _sql("coming", urls=urls, now=now)
