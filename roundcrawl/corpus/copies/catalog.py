"""The round's rows of the catalog. Pages that have met across shards are placed first, and once for all."""

import time
from collections.abc import Iterable, Sequence

from roundcrawl.corpus.copies.crossing import CrossingPages
from roundcrawl.corpus.copies.matching import Neighbours, match_buckets
from roundcrawl.corpus.copies.placing import DuplicateResolver
from roundcrawl.policy.copies.standing import CatalogEntry, Standing, event
from roundcrawl.store.candidates import write_rows
from roundcrawl.store.database import Database, database
from roundcrawl.store.manifests import DataFile, Stage
from roundcrawl.store.relays import next_relays, relay
from roundcrawl.store.rounds import DIVIDED, MATCHED, PLACED, OpenRound, placing_shards
from roundcrawl.store.schema import BUCKET_POSTS, BUCKETS, CATALOG, DRAFTS, MEETINGS
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import Relation, query


def decide_catalog(
    db: Database, round_: OpenRound, shards: Sequence[int]
) -> tuple[list[DataFile], dict[int, dict[str, int]]]:
    """Write the round's rows of the catalog for `shards`.

    Return those files with the new ones of their buckets, and each shard's counts.
    """
    matched = finish_matching(db, round_)
    files, counts = Snapshot.of(matched, shards).files(BUCKETS), {}
    for shard in shards:
        resolver = _place_alone(db, round_, shard, matched)
        changed = [entry for entry in resolver.after.values() if entry != resolver.before.get(entry.url_id)]
        files += _write(round_, resolver, changed)
        before = (resolver.before.get(entry.url_id) for entry in changed)
        counts[shard] = {
            "pages": sum(entry.page_round == round_.number for entry in changed),
            "copies": sum(entry.standing == Standing.COPY for entry in changed),
            "gained_documents": _count_kept(changed) - _count_kept(filter(None, before)),
        }
    return files, counts


def match_shards(round_: OpenRound, shards: Sequence[int]) -> None:
    """Do the part of `shards` in the step that is due between the halves of a round too large for one process.

    The last to match its buckets divides the pages that have met across shards, and the last to place a part finishes.
    """
    started_at = time.time()
    round_.gather_links()
    if relays := next_relays(round_):
        for shard in set(relays[1]).intersection(shards):
            relay(round_, relays[0], shard)
        return
    with database(round_.store) as db:
        if unmatched := round_.unfinished(MATCHED, shards):
            files = match_buckets(db, round_, unmatched)
            round_.publish(MATCHED, files, {shard: {} for shard in unmatched}, started_at)
        if round_.unfinished(MATCHED, round_.shards):
            return
        matched = round_.compute_once(DIVIDED, lambda: _match_and_divide(db, round_))
        parts = placing_shards(matched)
        for shard in () if unmatched else round_.unfinished(PLACED, set(parts).intersection(shards)):
            round_.publish_step(PLACED, shard, CrossingPages(db, round_, matched).place_part(shard), started_at)
        if not round_.unfinished(PLACED, parts):
            finish_matching(db, round_)


def finish_matching(db: Database, round_: OpenRound) -> list[DataFile]:
    """Match the buckets that nobody has, and place the pages that have met across shards."""
    if not round_.written(Stage.LINKS, round_.shards).has(BUCKET_POSTS):
        return []

    def finish() -> list[DataFile]:
        divided = round_.shared(DIVIDED)
        matched = divided.files if divided else _match_and_divide(db, round_)
        return [*matched, *CrossingPages(db, round_, matched).place_all()]

    return round_.compute_once(MATCHED, finish)


def _match_and_divide(db: Database, round_: OpenRound) -> list[DataFile]:
    done = round_.outputs(MATCHED)
    files = list({file: None for output in done.values() for file in output.files})
    if rest := [shard for shard in round_.shards if shard not in done]:
        files += match_buckets(db, round_, rest)
    if len(meetings := Snapshot.of(files).files(MEETINGS)) > 1:  # so that no shard opens a file of each other
        merged = db.write(MEETINGS, query("FROM every ORDER BY shard", every=db.all(MEETINGS, meetings)), round_.number)
        files = [*Snapshot.of(files).files(BUCKETS), *merged]
    return [*files, *CrossingPages(db, round_, files).divide()]


def _place_alone(db: Database, round_: OpenRound, shard: int, matched: Sequence[DataFile]) -> DuplicateResolver:
    """Decide each shard separately, so that a retry with other shards gives the same result."""
    drafts, placed = round_.written(Stage.LINKS, [shard]), Snapshot.of(matched)
    resolver = DuplicateResolver(db, round_, [shard], Neighbours(db, round_, matched), others=())
    if drafts.has(DRAFTS):
        resolver.take(db.all(DRAFTS, drafts))
    if placed.has(DRAFTS):
        resolver.take(_own(db.all(DRAFTS, placed), shard), are_placed=True)
    if resolver.before or resolver.after:
        resolver.settle(_own(db.all(MEETINGS, matched), shard))
    return resolver


def _count_kept(entries: Iterable[CatalogEntry]) -> int:
    return sum(entry.standing == Standing.KEPT for entry in entries)


def _write(round_: OpenRound, resolver: DuplicateResolver, changed: Iterable[CatalogEntry]) -> list[DataFile]:
    changed = sorted(changed, key=lambda entry: (entry.host, entry.url_id))
    events = {
        entry.url_id: event(resolver.before.get(entry.url_id), entry, resolver.why_removed.get(entry.url_id))
        for entry in changed
    }
    return write_rows(
        round_, CATALOG, changed, op=lambda entry: events[entry.url_id][0], reason=lambda entry: events[entry.url_id][1]
    )


def _own(rows: Relation, shard: int) -> Relation:
    return query("FROM given WHERE shard = $shard", given=rows, shard=shard)
