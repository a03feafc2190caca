"""The committed catalog, as the steps of extracted_links see it."""

from roundcrawl.store.database import Database
from roundcrawl.store.schema import CATALOG
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import Relation, query


class StoredEntries:
    """Reads each entry once, since several steps ask for much the same pages, and a read costs their whole hosts."""

    def __init__(self, db: Database, committed: Snapshot) -> None:
        self._db, self._committed = db, committed
        self._asked, self._found = db.ids(()), db.materialize(db.all(CATALOG, []))

    def read(self, urls: Relation) -> None:
        """Read the entries of those of `urls` that have not been asked for. It has the columns url_id and host."""
        db, unasked = self._db, "SELECT DISTINCT url_id, host FROM urls ANTI JOIN asked USING (url_id)"
        if self._committed.has(CATALOG) and (new := db.materialize(unasked, urls=urls, asked=self._asked)).count:
            db.insert(self._found, db.current(CATALOG, self._committed, only=new))
            db.insert(self._asked, query("SELECT url_id FROM new", new=new))

    def of(self, urls: Relation) -> Relation:
        """Return the entries of `urls`."""
        self.read(urls)
        return query("FROM found SEMI JOIN urls USING (url_id)", found=self._found, urls=urls)

    def live(self, urls: Relation) -> Relation:
        """Return the entries of those of `urls` that have a page."""
        return query("FROM entries WHERE standing <> 'removed'", entries=self.of(urls))
