"""A stage's changes to the known URLs, laid over those in the store."""

import time
from collections.abc import Collection
from dataclasses import MISSING, fields
from datetime import UTC, datetime
from functools import partial

from roundcrawl.frontier.judging import with_verdicts
from roundcrawl.model.reasons import BY_RULE
from roundcrawl.model.records import Url
from roundcrawl.policy.admission import UNREACHED
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import LINK_UPDATES, SEEDS, URLS
from roundcrawl.store.seeds import admission_for
from roundcrawl.store.snapshot import Snapshot, Source
from roundcrawl.store.sql import Relation, literal, queries_beside, query

_sql = queries_beside(__file__)
_DEFAULTS = {field.name: field.default for field in fields(Url) if field.default is not MISSING}


class UrlEdits:
    """The only way to change known URLs, from which the index and the totals follow. Reads see earlier edits."""

    def __init__(self, db: Database, round_: OpenRound, shards: Collection[int], seeds: Source) -> None:
        self._db = db
        self._round = round_.number
        self._committed = round_.committed(shards)
        self._edited = db.materialize(db.all(URLS, []))
        self._has_edits = False
        self._updates: list[DataFile] = []
        self.seeds = Snapshot.of(seeds)
        self.now = datetime.fromtimestamp(time.time(), UTC)

    @property
    def edited(self) -> Relation:
        """The rows that have been put."""
        return self._edited

    def rows(self, only: Relation | None = None, by: str = "url_id") -> Relation:
        """Return the URLs as they now stand: all, or those that `only` has in the column `by`, url_id or host.

        Give `only` a column `host` in either case, or a large shard is scanned.
        """
        edited = query(f"FROM edited SEMI JOIN wanted USING ({by})", edited=self._edited, wanted=only) if only else None
        if only and by == "url_id":
            only = query("FROM wanted ANTI JOIN edited USING (url_id)", wanted=only, edited=self._edited)
        stored = self._db.current(URLS, self._committed.plus(self._updates), only, by)
        return query(
            "FROM stored ANTI JOIN edited USING (url_id) UNION ALL FROM edited",
            stored=stored,
            edited=edited or self._edited,
        )

    def new_rows(self, given: Relation) -> Relation:
        """Make whole rows of URLs that are due now, from at least their url_id, url, host and shard."""
        values = {name: literal(default) for name, default in _DEFAULTS.items()}
        values |= {name: name for name in self._db.column_names(given)}
        values |= {"first_seen_at": "$now", "next_due_at": "$now", "round": "0"}
        columns = ", ".join(f'({values[column.name]})::{column.type} AS "{column.name}"' for column in URLS.columns)
        return query(f"SELECT {columns} FROM given", given=given, now=self.now)

    def put(self, rows: Relation) -> None:
        """Add whole rows, or replace those with the same url_id."""
        rows = query("SELECT * REPLACE ($round AS round) FROM given", given=rows, round=self._round)
        if not self._has_edits:  # so there is nothing to replace, and a long list of rows is copied only once
            self._has_edits = bool(self._db.replace_rows(self._edited, rows))
        elif (incoming := self._db.materialize(rows)).count:
            self._db.upsert(self._edited, incoming, "url_id")

    def put_judged(self, rows: Relation, *, only_if_changed: bool = False) -> None:
        """Put `rows` after checking them against the scope and the sites' rules."""
        db = self._db
        copied = [] if only_if_changed else [db.materialize(rows)]  # all known URLs are better read again than copied
        if only_if_changed or copied[0].count:
            judged = with_verdicts(db, copied[0] if copied else rows, partial(admission_for, db, self.seeds))
            self.put(_sql("judged", urls=judged, now=self.now, by_rule=BY_RULE, only_if_changed=only_if_changed))
        db.release(*copied)

    def put_updates(self, updates: Relation) -> None:
        """Write rows of `link_updates` for URLs that have not been put. A stage can do this once."""
        self._updates = self._db.write(LINK_UPDATES, updates, self._round)

    def add_seeds(self, seeds: Relation) -> list[DataFile]:
        """Write new seeds, and look again at the URLs that were out of scope on their domains."""
        db = self._db
        files = db.write(SEEDS, seeds, self._round)
        self.seeds = self.seeds.plus(files)
        left_out = f"FROM urls WHERE reason = 'scope' OR depth >= {UNREACHED}"
        has_urls = self._has_edits or self._committed.has(URLS)
        if files and has_urls and (hosts := db.column(f"SELECT DISTINCT host {left_out}", urls=self.rows())):
            outside = db.load({"host": hosts, "domain": list(map(db.suffixes.domain_of, hosts))})
            widened = db.materialize(
                "SELECT host FROM outside SEMI JOIN seeds USING (domain)", outside=outside, seeds=seeds
            )
            if widened.count:
                reached = "SELECT * REPLACE (depth - $far AS depth) FROM urls WHERE depth >= $far"
                self.put(db.materialize(reached, urls=self.rows(widened, by="host"), far=UNREACHED))
                urls = query("FROM urls WHERE reason = 'scope'", urls=self.rows(widened, by="host"))
                self.put_judged(urls, only_if_changed=True)
        return files

    def relink(self, depths: Relation) -> None:
        """Make pages due that are about to move up to `depths`, so that under `max_depth` their links move up too."""
        db = self._db
        if all(site.max_depth is None for site in db.settings.site):
            return
        nearer = db.materialize(_sql("to_relink", urls=self.rows(depths), depths=depths, now=self.now))
        hosts = db.column("SELECT DISTINCT host FROM nearer", nearer=nearer)
        limited = db.texts("host", (host for host in hosts if db.settings.for_host(host).max_depth is not None))
        self.put(query("FROM nearer SEMI JOIN limited USING (host)", nearer=nearer, limited=limited))

    def write(self) -> list[DataFile]:
        """Write the edited rows, and return their files with those of the updates."""
        return [*(self._db.write(URLS, self._edited, self._round) if self._has_edits else ()), *self._updates]


def without_pages(urls: Relation) -> Relation:
    """Return the rows of `urls` without their pages, so that their documents go and their next visit starts afresh."""
    return _sql("forgotten", urls=urls)
