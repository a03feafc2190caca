"""The owners of buckets take in the round's posts, and tell which pages have met."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from roundcrawl.corpus.copies.index import SUFFIX_BITS, owner_of, stored_members
from roundcrawl.policy.copies.standing import MOST_IN_BUCKET, CatalogEntry, bucket_keys
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import BUCKET_POSTS, BUCKETS, MEETINGS
from roundcrawl.store.snapshot import Snapshot, Source
from roundcrawl.store.sql import Relation, queries_beside, query

_sql = queries_beside(__file__)


def match_buckets(db: Database, round_: OpenRound, shards: Sequence[int]) -> list[DataFile]:
    """Write `meetings`, and the new rows of `buckets`, for the buckets that `shards` own."""
    head, number = round_.head, round_.number
    posted = db.all(BUCKET_POSTS, round_.written(Stage.LINKS, round_.shards))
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
        self._take(query("SELECT key, url_id, page_shard FROM meetings", meetings=meetings))

    def of(self, entries: Collection[CatalogEntry]) -> dict[int, set[Member]]:
        """Return the other pages in the buckets of each entry, by its url_id."""
        keys = bucket_keys(entries)
        if unknown := {key for own in keys.values() for key in own} - self._answered:
            self._look_up(unknown)
        return {
            url_id: {member for key in own for member in self._members.get(key, ()) if member.url_id != url_id}
            for url_id, own in keys.items()
        }

    def _look_up(self, unknown: Collection[int]) -> None:
        keys, shards = np.fromiter(unknown, np.uint64), self._head.shards
        index = Snapshot.of(self._head, set(owner_of(keys, shards).tolist())).plus(self._matched)
        stored = self._db.load(stored_members(self._db.store, index, keys, keys[:0], shards))
        self._take(_sql("newest_members", stored=stored, most=MOST_IN_BUCKET))
        self._answered.update(unknown)

    def _take(self, members: Relation) -> None:
        for key, url_id, shard in self._db.rows(members):
            self._members[key].append(Member(url_id, shard))


def _keys(entries: Iterable[CatalogEntry]) -> Iterable[int]:
    return (key for keys in bucket_keys(entries).values() for key in keys)
