"""Gives drafts their standing, by comparing them with the pages that share their buckets."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from roundcrawl.corpus.copies.drafts import stored_entries
from roundcrawl.corpus.copies.matching import Neighbours
from roundcrawl.corpus.copies.renames import find_dying_urls, find_renamed
from roundcrawl.policy.copies.names import name_key
from roundcrawl.policy.copies.standing import CatalogEntry, Standing, displaced_entries, place
from roundcrawl.store.arrow import to_records
from roundcrawl.store.database import Database
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, DRAFTS
from roundcrawl.store.snapshot import Snapshot, Source
from roundcrawl.store.sql import Relation
from roundcrawl.web.urls import host_of
from roundcrawl.web.urls import url_id as id_of


class DuplicateResolver:
    """Decides which drafts are kept and which are copies.

    It sees only the pages of `shards`, and so moves no kept page that may have a copy elsewhere.
    """

    def __init__(
        self, db: Database, round_: OpenRound, shards: Sequence[int], neighbours: Neighbours, others: Source
    ) -> None:
        """`others` has the drafts that are placed later, by someone else."""
        self._db, self._round, self._shards = db, round_, shards
        self._neighbours, self._others = neighbours, others
        self._left_to_others: set[int] = set()
        self._placed: set[int] = set()
        self.before: dict[int, CatalogEntry] = {}
        self.after: dict[int, CatalogEntry] = {}
        self.why_removed: dict[int, str] = {}
        self.passed_over: list[CatalogEntry] = []  # the pages that it has come upon and left to others

    def take(self, drafts: Relation, *, are_placed: bool = False) -> None:
        """Add drafts, each in place of an earlier one of its page. If they `are_placed`, so are their copies."""
        rows = self._db.arrow(drafts)
        if are_placed:
            self._placed.update(rows["url_id"].to_pylist())
        notes = zip(rows["is_stored"].to_pylist(), rows["reason"].to_pylist(), strict=True)
        for entry, (is_stored, reason) in zip(to_records(CatalogEntry, rows), notes, strict=True):
            (self.before if is_stored else self.after)[entry.url_id] = entry
            if reason and not is_stored:
                self.why_removed[entry.url_id] = reason

    def settle(self, meetings: Relation) -> None:
        """Give each draft its standing. `meetings` has all that the drafts were found to meet."""
        unplaced = [entry for entry in self.after.values() if entry.standing == Standing.UNPLACED]
        self._neighbours.learn(unplaced, self._vacated(), meetings)
        self._place([*unplaced, *self._stranded_views()], self._vacated())
        self._hand_over_renamed()

    def _place(self, unplaced: list[CatalogEntry], vacated: list[CatalogEntry]) -> None:
        """When a kept page goes or moves, its copies are placed anew, and one of them may take its place."""
        while unplaced or vacated:
            unplaced = list({entry.url_id: entry for entry in [*unplaced, *self._copies_of(vacated)]}.values())
            near = {entry.url_id: entry for entry in [*self._near(unplaced), *self.after.values()]}
            rivals = [entry for entry in near.values() if entry.standing == Standing.KEPT]
            yielding = self._movable(displaced_entries(rivals, unplaced))
            moved = {entry.url_id for entry in [*unplaced, *yielding]}
            staying = [entry for entry in near.values() if entry.url_id not in moved]
            were_kept = {entry.url_id for entry in self.before.values() if entry.standing == Standing.KEPT}
            self.after |= {entry.url_id: entry for entry in place([*unplaced, *yielding], staying, were_kept)}
            unplaced, vacated = [], [entry for entry in yielding if self.after[entry.url_id].standing != Standing.KEPT]

    def _hand_over_renamed(self) -> None:
        """A page under a new name does not wait for its old URL's second 404, or for a hold to end."""
        named = {entry.copy_of for entry in self.after.values() if entry.copy_of}
        dying = find_dying_urls(self._db, self._round, self._shards, named)
        urls = [url for url in dying if url in named or id_of(url) in self.before]
        kept = [entry for entry in self._load_urls(urls) if entry.standing == Standing.KEPT]
        originals = {entry.url: entry for entry in self._movable(kept)}
        pairs = [(originals[copy.copy_of or ""], copy) for copy in self._copies_of(originals.values())]
        if gone := find_renamed(self._db, self._round, self._shards, pairs):
            vacated = self._current(gone)
            self.why_removed |= gone
            self.after |= {entry.url_id: entry.removed() for entry in vacated}
            self._place([], vacated)

    def _vacated(self) -> list[CatalogEntry]:
        """As they were, the pages that were kept and are no longer, and whose copies have yet to be placed."""
        left = (self.before.get(key) for key, entry in self.after.items() if entry.standing != Standing.KEPT)
        return [
            entry for entry in left if entry and entry.standing == Standing.KEPT and entry.url_id not in self._placed
        ]

    def _stranded_views(self) -> list[CatalogEntry]:
        """Return the files that followed a page to its original, where that page has now changed or gone."""
        pages = [
            entry
            for key, entry in self.before.items()
            if entry.copy_of and not entry.is_file and self.after.get(key, entry).copy_of != entry.copy_of
        ]
        followed = {(name_key(page.url), page.copy_of) for page in pages}
        files = [entry for entry in self._near(pages) if entry.is_file and entry.url_id not in self._placed]
        return [file for file in files if (name_key(file.url), file.copy_of) in followed]

    def _movable(self, kept: list[CatalogEntry]) -> list[CatalogEntry]:
        if len(self._shards) == len(self._round.shards):
            return kept
        if all(member.shard in self._shards for member in self._neighbours.of(kept)):
            return kept
        return [entry for entry in kept if all(member.shard in self._shards for member in self._neighbours.of([entry]))]

    def _near(self, entries: Collection[CatalogEntry]) -> list[CatalogEntry]:
        """Return the pages in the same buckets, and their originals, since copies may have crowded those out."""
        members = {member for member in self._neighbours.of(entries) if member.shard in self._shards}
        if unread := [member for member in members if not self._has_read(member.url_id)]:
            ids, shards = self._db.ids(member.url_id for member in unread), {member.shard for member in unread}
            catalog = self._db.all(CATALOG, self._round.committed(shards))
            with_hosts = "SELECT url_id, host FROM catalog SEMI JOIN ids USING (url_id)"
            self._read(ids, self._db.materialize(with_hosts, ids=ids, catalog=catalog), shards)
        near = self._current(member.url_id for member in members)
        return [*near, *self._load_urls({entry.copy_of for entry in near if entry.copy_of})]

    def _copies_of(self, originals: Collection[CatalogEntry]) -> list[CatalogEntry]:
        urls, near = {entry.url for entry in originals}, self._neighbours.of(originals)
        # Of the original's own shard, a crowded bucket may show none but the original.
        shards = {self._round.shard_of(entry.host) for entry in originals if near} | {member.shard for member in near}
        copies: dict[int, str] = {}
        if shards := shards.intersection(self._shards):
            catalog = self._db.all(CATALOG, self._round.committed(shards))
            naming = "SELECT url_id, host FROM catalog SEMI JOIN originals USING (copy_of)"
            copies = dict(self._db.rows(naming, catalog=catalog, originals=self._db.texts("copy_of", urls)))
        entries = {entry.url_id: entry for entry in [*self._load(copies), *self.after.values()]}
        return [entry for entry in entries.values() if entry.copy_of in urls]

    def _load_urls(self, urls: Iterable[str]) -> list[CatalogEntry]:
        return self._load({id_of(url): host_of(url) for url in urls})

    def _load(self, hosts: Mapping[int, str]) -> list[CatalogEntry]:
        """Return the entries of some pages as they now stand. `hosts` has the host of each id."""
        if unread := {key: host for key, host in hosts.items() if not self._has_read(key)}:
            wanted = self._db.ids_with_hosts(unread)
            self._read(wanted, wanted, set(map(self._round.shard_of, unread.values())).intersection(self._shards))
        return self._current(hosts)

    def _current(self, ids: Iterable[int]) -> list[CatalogEntry]:
        entries = (self.after.get(key) or self.before.get(key) for key in sorted(set(ids) - self._left_to_others))
        return [entry for entry in entries if entry]

    def _has_read(self, key: int) -> bool:
        return key in self.before or key in self.after or key in self._left_to_others

    def _read(self, ids: Relation, with_hosts: Relation, shards: Collection[int]) -> None:
        """Read pages of `shards`. Whole entries are read only where their hosts lie.

        Of the others' drafts, those that keep their standing count as they now are, and the rest not at all.
        """
        self.before |= stored_entries(self._db, self._round.committed(shards), with_hosts)
        if not (others := Snapshot.of(self._others, shards)).has(DRAFTS):
            return
        theirs = "FROM drafts SEMI JOIN ids USING (url_id) WHERE NOT is_stored"
        for entry in self._db.records(CatalogEntry, theirs, drafts=self._db.all(DRAFTS, others), ids=ids):
            if entry.standing in (Standing.KEPT, Standing.COPY):
                self.after[entry.url_id] = entry
            else:
                self._left_to_others.add(entry.url_id)
                self.passed_over.append(self.before.pop(entry.url_id, entry))
