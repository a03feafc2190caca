"""Judges the known URLs by the given settings and the seeds in the inbox, without writing to the store."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from roundcrawl.frontier.addressing import addressed_to, catches_up_on_links
from roundcrawl.frontier.intake.unseeding import withdrawn_seeds
from roundcrawl.frontier.judging import with_verdicts
from roundcrawl.model.controls import final_seed_states
from roundcrawl.model.reasons import BY_RULE
from roundcrawl.query.controls import posted_controls
from roundcrawl.settings.record import require_known_rules
from roundcrawl.store.database import Database, database
from roundcrawl.store.manifests import Commit
from roundcrawl.store.schema import CATALOG, OUTLINKS, SEEDS, URLS
from roundcrawl.store.seeds import admission_for, live_seeds
from roundcrawl.store.sql import Relation, queries_beside, query, union
from roundcrawl.store.store import Store
from roundcrawl.store.suffixes import sharding_of

_sql = queries_beside(__file__)
_EXAMPLES = 5


@dataclass(frozen=True)
class Example:
    url: str
    reason: str


@dataclass(frozen=True)
class UrlCount:
    """A number of URLs, with the first few as examples."""

    count: int
    examples: list[Example]

    @property
    def is_cut(self) -> bool:
        """Whether there are more URLs than examples."""
        return self.count > len(self.examples)


class UrlVerdicts:
    """The known URLs, each with the reason for which it would now be refused, if there is one."""

    def __init__(self, db: Database, head: Commit, urls: Relation, refused: Relation) -> None:
        self.db = db
        self.head = head
        self.urls = query(
            "FROM urls LEFT JOIN refused USING (url_id) WHERE purpose = 'page'", urls=urls, refused=refused
        )
        self._refused = refused

    def admitted(self) -> UrlCount:
        """Count the URLs that a rule left out, and that would now be fetched."""
        rows = "SELECT url, reason FROM urls WHERE reason IN $by_rule AND refusal IS NULL"
        return self.counted(query(rows, urls=self.urls, by_rule=BY_RULE))

    def excluded(self) -> UrlCount:
        """Count the URLs that would newly be left out."""
        rows = "SELECT url, refusal AS reason FROM urls WHERE state <> 'excluded' AND refusal IS NOT NULL"
        return self.counted(query(rows, urls=self.urls))

    def documents_outside(self) -> UrlCount:
        """Count the documents whose URLs would be left out. Imported ones need no scope."""
        catalog = self.db.current(CATALOG, self.head)
        rows = """SELECT url, refusal AS reason FROM catalog JOIN refused USING (url_id)
                  WHERE standing = 'kept' AND NOT is_spared"""
        return self.counted(query(rows, catalog=catalog, refused=self._refused))

    def counted(self, rows: Relation) -> UrlCount:
        """Count `rows`, which have a `url` and a `reason`."""
        ((count, first),) = self.db.rows(f"SELECT count(*), min((url, reason), {_EXAMPLES}) FROM given", given=rows)
        return UrlCount(count, [Example(*row) for row in first or ()])


@contextmanager
def verdicts_on(store: Store) -> Iterator[UrlVerdicts]:
    """Judge every known URL, as the next round would."""
    require_known_rules(store.settings)
    typed, named = final_seed_states(posted_controls(store, wants_seed=bool))
    head = store.head()
    with TemporaryDirectory(prefix="roundcrawl-") as spill, database(store, Path(spill)) as db:
        seeds = live_seeds(db, head)
        posted = addressed_to(db, db.texts("url", typed), range(head.shards), sharding_of(store, head))
        withdrawn = withdrawn_seeds(db, head, named, posted) if named else db.all(SEEDS, [])
        staying = query("FROM seeds ANTI JOIN gone USING (url)", seeds=seeds, gone=union(withdrawn, posted))
        urls = db.current(URLS, head)
        if catches_up_on_links(head, store.settings):
            urls = _sql("with_linked_urls", urls=urls, outlinks=db.all(OUTLINKS, head))
        placed = _sql("placed_urls", urls=urls, typed=posted, withdrawn=withdrawn)
        judged = with_verdicts(db, placed, partial(admission_for, db, union(staying, posted)))
        rows = "SELECT url_id, refusal, (refusal = 'scope' AND is_imported) IS TRUE AS is_spared FROM urls"
        refused = db.materialize(f"{rows} WHERE refusal IS NOT NULL", urls=judged)
        yield UrlVerdicts(db, head, urls, refused)
