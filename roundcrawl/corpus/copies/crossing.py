"""Places the pages that have met across shards. If they are many, several shards each place a part of them.

Pages that have met form a cluster, and no cluster is divided. But placing one may reach pages beyond the meetings, such
as the copies of a page that has gone. So each part notes all pages that its clusters have reached. Where two parts have
reached the same page, their results for those clusters are dropped, and these are placed again together.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from roundcrawl.corpus.copies.drafts import as_drafts
from roundcrawl.corpus.copies.matching import Neighbours
from roundcrawl.corpus.copies.placing import DuplicateResolver
from roundcrawl.policy.copies.standing import TEXTS_OF_A_STOCK_TITLE, bucket_keys
from roundcrawl.store import parquet
from roundcrawl.store.database import Database, TempTable
from roundcrawl.store.manifests import DataFile, Stage
from roundcrawl.store.rounds import PLACED, OpenRound, placing_shards
from roundcrawl.store.schema import CLUSTERS, DRAFTS, MEETINGS
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import Relation, queries_beside, query
from roundcrawl.web.urls import url_id

_PAGES_A_PART = 50_000
_sql = queries_beside(__file__)


class CrossingPages:
    """The pages that have met across shards, given the files of the `matched` buckets and any from `divide`."""

    def __init__(self, db: Database, round_: OpenRound, matched: Sequence[DataFile]) -> None:
        self._db, self._round, self._matched = db, round_, matched
        self._meetings, self._clusters = db.all(MEETINGS, matched), db.all(CLUSTERS, matched)
        self._drafted = round_.written(Stage.LINKS, round_.shards)

    def divide(self) -> list[DataFile]:
        """Write a file of clusters for each shard that is to place a part. Few pages are not divided."""
        shards, most = self._round.head.shards, Snapshot.of(self._matched).count(MEETINGS)
        if most <= _PAGES_A_PART or (pages := self._pages()).count <= _PAGES_A_PART:
            return []
        drafts = self._db.all(DRAFTS, self._drafted)
        ties = _sql("ties", meetings=self._met_by(pages), pages=pages, drafts=drafts, texts=TEXTS_OF_A_STOCK_TITLE)
        clusters = self._db.load(_find_clusters(self._db.arrow(ties)))
        parts = min(shards, math.ceil(pages.count / _PAGES_A_PART))
        rows = _sql("parts", clusters=clusters, pages=pages, parts=parts, shards=shards)
        return self._db.write(CLUSTERS, rows, self._round.number, by_shard=True)

    def place_part(self, shard: int) -> list[DataFile]:
        """Write the drafts of one part, and the clusters of all pages that it has reached."""
        return self._place_clusters(self._db.all(CLUSTERS, Snapshot.of(self._matched, [shard])), shard)

    def place_all(self) -> list[DataFile]:
        """Write the placed drafts, sorted by shard. The parts that nobody has placed are placed first."""
        if not (parts := placing_shards(self._matched)):
            pages = self._pages() if Snapshot.of(self._matched).has(MEETINGS) else None
            return self._write(self._place(pages)) if pages and pages.count else []
        db, done = self._db, self._round.outputs(PLACED)
        placed = [file for part in parts for file in (done[part].files if part in done else self.place_part(part))]
        reached, dropped, again = db.all(CLUSTERS, placed), db.ids(()), list[DataFile]()
        while True:
            contested = db.materialize(
                _sql("contested", reached=reached, again=db.all(CLUSTERS, again), dropped=dropped)
            )
            if contested.count == dropped.count:
                break
            dropped = contested
            clusters = query("FROM clusters SEMI JOIN dropped USING (url_id)", clusters=self._clusters, dropped=dropped)
            again = self._place_clusters(clusters, parts[0])
        rows = "FROM (FROM placed ANTI JOIN dropped USING (url_id) UNION ALL FROM again) ORDER BY shard"
        drafts = query(rows, placed=db.all(DRAFTS, placed), dropped=dropped, again=db.all(DRAFTS, again))
        return db.write(DRAFTS, drafts, self._round.number)

    def _pages(self) -> TempTable:
        posted = "SELECT DISTINCT url_id FROM meetings WHERE shard IS NULL AND is_posted"
        return self._db.materialize(posted, meetings=self._meetings)

    def _met_by(self, pages: Relation) -> Relation:
        theirs = "FROM meetings WHERE key IN (SELECT key FROM meetings SEMI JOIN pages USING (url_id))"
        return query(theirs, meetings=self._meetings, pages=pages)

    def _place(self, pages: Relation) -> DuplicateResolver:
        db, round_ = self._db, self._round
        resolver = DuplicateResolver(db, round_, round_.shards, Neighbours(db, round_, self._matched), self._drafted)
        owners = "SELECT DISTINCT page_shard FROM meetings SEMI JOIN pages USING (url_id)"
        drafts = db.all(DRAFTS, Snapshot.of(self._drafted, db.column(owners, meetings=self._meetings, pages=pages)))
        resolver.take(query("FROM drafts SEMI JOIN pages USING (url_id)", drafts=drafts, pages=pages))
        resolver.settle(self._met_by(pages))
        return resolver

    def _write(self, resolver: DuplicateResolver) -> list[DataFile]:
        before = [resolver.before[key] for key in resolver.after if key in resolver.before]
        rows = as_drafts(self._round, before, resolver.after.values(), resolver.why_removed)
        return parquet.write(self._db.store, DRAFTS, rows.sort_by("shard"), self._round.number)

    def _place_clusters(self, clusters: Relation, shard: int) -> list[DataFile]:
        """One page bears on another only if they share a bucket or a cluster, or one names the other."""
        db, pages = self._db, self._db.materialize(clusters)
        resolver = self._place(pages)
        versions = (resolver.before.values(), resolver.after.values(), resolver.passed_over)
        read = [entry for entries in versions for entry in entries]
        named = [(entry.url_id, url_id(url)) for entry in read for url in (entry.copy_of, entry.preferred_url) if url]
        ties = [db.arrow("SELECT url_id, cluster AS other FROM pages", pages=pages), _as_ties(named)]
        for entries in versions:
            ties.append(_as_ties((page, key) for page, keys in bucket_keys(entries).items() for key in keys))
        found = db.load(_find_clusters(pa.concat_tables(ties)))
        ids = {"read": db.ids(entry.url_id for entry in read), "named": db.ids(other for _, other in named)}
        noted = db.write(CLUSTERS, _sql("reached", found=found, shard=shard, **ids), self._round.number)
        return [*self._write(resolver), *noted]


def _as_ties(pairs: Iterable[tuple[int, int]]) -> pa.Table:
    ends = np.fromiter(chain.from_iterable(pairs), np.uint64)
    return pa.table({"url_id": ends[::2], "other": ends[1::2]})


def _find_clusters(ties: pa.Table) -> pa.Table:
    """Return each number in some pairs, with the least one that it is connected to."""
    nodes, ends = np.unique(np.concatenate([column.to_numpy() for column in ties.columns]), return_inverse=True)
    ends, roots = ends.reshape(2, -1), np.arange(len(nodes))
    while np.not_equal(*(tops := roots[ends])).any():
        np.minimum.at(roots, tops.max(axis=0), tops.min(axis=0))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    return pa.table({"url_id": nodes, "cluster": nodes[roots]})
