"""The owners of buckets take in the round's posts, and tell which pages have met."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from roundcrawl.corpus.copies.index import SUFFIX_BITS, owner_of, stored_members
from roundcrawl.policy.copies.standing import MOST_IN_BUCKET, CatalogEntry, bucket_keys
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.relays import received
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import BUCKET_POSTS, BUCKETS, MEETINGS
from roundcrawl.store.snapshot import Snapshot, Source
from roundcrawl.store.sql import Relation, queries_beside, query

_sql = queries_beside(__file__)


def match_buckets(db: Database, round_: OpenRound, shards: Sequence[int]) -> list[DataFile]:
    """Write `meetings`, and the new rows of `buckets`, for the buckets that `shards` own."""
    head, number = round_.head, round_.number
    posted = db.all(BUCKET_POSTS, received(round_, BUCKET_POSTS, shards))
    # A file has the posts of all shards of its process, so those of a shard that was run again are there twice.
    posts = db.materialize("SELECT DISTINCT * FROM posted WHERE is_among(shard, $shards)", posted=posted, shards=shards)
    asked = db.arrow("SELECT key, is_stored FROM posts", posts=posts)
    keys, known = asked["key"].to_numpy(), asked["key"].filter(asked["is_stored"]).to_numpy()
    stored = db.load(stored_members(db.store, round_.committed(shards), keys, known, head.shards))
    meetings = _sql("meetings", posts=posts, stored=stored, most=MOST_IN_BUCKET, round=number)
    # Even where the page has left a row behind, since `compact` may drop that before this round is committed.
    new = query(f"SELECT *, key >> {SUFFIX_BITS} AS prefix FROM posts WHERE NOT is_stored", posts=posts)
    return [
        *db.write(MEETINGS, meetings, number),
        *db.write(BUCKETS, new, number, by_shard=True),
    ]


class Member(NamedTuple):
    """A page in a bucket, with the shard that owns the page."""

    url_id: int
    shard: int


class Neighbours:
    """Finds the pages that share a bucket with a page: in the round's meetings if it was posted, else in the index."""

    def __init__(self, db: Database, round_: OpenRound, matched: Source) -> None:
        self._db, self._head, self._matched = db, round_.head, matched
        self._members: dict[int, list[Member]] = defaultdict(list)
        self._answered: set[int] = set()

    def learn(self, arriving: Iterable[CatalogEntry], leaving: Iterable[CatalogEntry], meetings: Relation) -> None:
        """Take `meetings` as all that these pages have met.

        A changed page both arrives and leaves, in other buckets.
        """
        self._answered.update(_keys(arriving), _keys(leaving))
        self._take(meetings)

    def of(self, entries: Collection[CatalogEntry]) -> set[Member]:
        """Return the pages that share a bucket with any of `entries`. Each bucket is read once, however crowded."""
        alone: dict[int, int | None] = {}  # for each bucket, its entry if it has just one
        for url_id, keys in bucket_keys(entries).items():
            for key in keys:
                alone[key] = None if key in alone else url_id
        if unknown := alone.keys() - self._answered:
            self._look_up(unknown)
        return {member for key, own in alone.items() for member in self._members.get(key, ()) if member.url_id != own}

    def _look_up(self, unknown: Collection[int]) -> None:
        keys, shards = np.fromiter(unknown, np.uint64), self._head.shards
        index = Snapshot.of(self._head, set(owner_of(keys, shards).tolist())).plus(self._matched)
        stored = self._db.load(stored_members(self._db.store, index, keys, keys[:0], shards))
        self._take(_sql("newest_members", stored=stored, most=MOST_IN_BUCKET))
        self._answered.update(unknown)

    def _take(self, members: Relation) -> None:
        by_page = "SELECT url_id, page_shard, list(key) FROM members GROUP BY ALL"
        for url_id, shard, keys in self._db.rows(by_page, members=members):
            member = Member(url_id, shard)
            for key in keys:
                self._members[key].append(member)


def _keys(entries: Iterable[CatalogEntry]) -> Iterable[int]:
    return (key for keys in bucket_keys(entries).values() for key in keys)
