"""Has a page that has not really changed keep the text that it is published with, so that no feed has an event."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import pyarrow as pa

from roundcrawl.corpus.entries import StoredEntries
from roundcrawl.corpus.revisits.advice import find_selector
from roundcrawl.corpus.revisits.comparing import TO_COMPARE, VALUES, compare_versions, stored_pages
from roundcrawl.corpus.revisits.headings import find_stray_headings
from roundcrawl.extract.parsing import PageParser
from roundcrawl.policy.noise import Difference, HostNoise, Revisit, Steps
from roundcrawl.store.arrow import arrow_schema
from roundcrawl.store.candidates import RowEditor, write_rows
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, NOISE, OUTLINKS, PAGES, URLS
from roundcrawl.store.sql import Relation, queries_beside, query, union

_sql = queries_beside(__file__)
# All that the feeds and the copies go by. The other columns follow the new body.
_KEPT = (
    *("text", "markdown", "heading_anchors", "layout", "part_details", "takes_template", "has_rich_markdown"),
    *("word_count", "content_hash", "copy_key", "signature", "comments", "comment_parts", *VALUES),
)


def keep_unchanged(
    db: Database,
    round_: OpenRound,
    shards: Sequence[int],
    parsing: PageParser,
    cutter: RowEditor | None,
    *,
    visited: Relation,
    catalog: StoredEntries,
    outlinks: list[DataFile],
) -> tuple[RowEditor | None, list[DataFile]]:
    """Return the editor to publish `pages` with, and files with what has been learned of each host's noise.

    `visited` has the candidates that come from a visit. The editor also does the work of `cutter`.
    """
    committed = round_.committed(shards)
    if not committed.has(CATALOG):
        return cutter, []
    live = catalog.live(db.materialize("SELECT url_id, host FROM pages", pages=visited))
    cut = _preview(db, query("FROM pages SEMI JOIN live USING (url_id)", pages=visited, live=live), cutter)
    entries = db.materialize(_sql("differing", entries=live, pages=cut))
    if not entries.count:
        return cutter, []
    stored = stored_pages(db, committed, entries, [*TO_COMPARE, "uncut_hash"])
    differences, reread = compare_versions(db, round_, parsing, entries, stored, cut=cut, uncut=visited)
    hosts = dict(db.rows("SELECT url_id, host FROM entries", entries=entries))
    noisy, learned = _learn(
        db, round_, shards, catalog, {hosts[key] for key in differences if differences[key]}, differences
    )
    if strays := find_stray_headings(db, committed, hosts, differences):  # "Sold out" would bring no links with it
        links = {"old_links": db.all(OUTLINKS, committed), "new_links": db.all(OUTLINKS, outlinks)}
        noisy.update(db.column(_sql("relinked", ids=db.ids(strays), stored=stored, pages=cut, **links)))
    unchanged = noisy | {key for key in reread if not differences[key]}
    if not unchanged:
        return cutter, learned
    kept = query("FROM entries SEMI JOIN ids USING (url_id)", entries=entries, ids=db.ids(unchanged))
    texts = stored_pages(db, committed, kept, ["extractor_version", *_KEPT])
    return _TextKeeper(db, cutter, texts, unchanged, reread), learned


def _preview(db: Database, pages: Relation, editor: RowEditor | None) -> Relation:
    """Return `pages` as `editor` would publish them, without writing a file."""
    if not editor:
        return pages
    ids, edited = db.ids(editor.ids), db.materialize(db.all(PAGES, []))
    for batch in db.batches(query("FROM pages SEMI JOIN ids USING (url_id)", pages=pages, ids=ids), PAGES.group_rows):
        db.upsert(edited, db.load(pa.Table.from_batches(editor.edit(batch))), "url_id")
    return union(query("FROM pages ANTI JOIN ids USING (url_id)", pages=pages, ids=ids), edited)


def _learn(
    db: Database,
    round_: OpenRound,
    shards: Sequence[int],
    catalog: StoredEntries,
    hosts: Collection[str],
    differences: Mapping[int, Sequence[Difference]],
) -> tuple[set[int], list[DataFile]]:
    """Return the pages of `hosts` that differ in noise alone, and the hosts' new rows. Unchanged pages count too."""
    if not hosts:
        return set(), []
    fetched, named = round_.written(Stage.FETCH, shards), db.texts("host", hosts)
    revisited = query(
        "SELECT url_id, host FROM urls SEMI JOIN hosts USING (host) WHERE content_hash IS NOT NULL",
        urls=db.all(URLS, fetched),
        hosts=named,
    )
    by_host: dict[str, dict[int, Sequence[Difference]]] = defaultdict(dict)
    for url_id, host in db.rows("SELECT url_id, host FROM entries", entries=catalog.live(revisited)):
        by_host[host][url_id] = differences.get(url_id, ())
    linked = db.url_ids({url for own in differences.values() for each in own for url in each.links})
    known = set(db.column("SELECT url FROM entries", entries=catalog.live(linked)))
    earlier = db.arrow(db.current(NOISE, round_.committed(shards), only=named, by="host")).to_pylist()
    stored = {row["host"]: row for row in earlier}
    noisy, rows = set(), []
    for host, pages in sorted(by_host.items()):
        row = stored.get(host, {"host": host, "revisits": [], "timed_steps": [], "loud_key": None, "selector": None})
        noise = HostNoise([Revisit(**each) for each in row["revisits"]], [Steps(**each) for each in row["timed_steps"]])
        noisy |= noise.learn(pages, known)
        loud = noise.loud_keys()
        if row["loud_key"] not in loud:
            examples = ((key, each) for key in sorted(pages) for each in pages[key] if each.words and each.key in loud)
            row |= {"loud_key": None, "selector": None}
            if example := next(examples, None):
                url_id, line = example
                row |= {"loud_key": line.key, "selector": find_selector(db.store, fetched, url_id, line.words)}
        rows.append(row | vars(noise))
    return noisy, write_rows(round_, NOISE, rows)


class _TextKeeper:
    """Gives the pages `kept` the text that they have in `stored`. Those that were `reread` stay due for a reprocess."""

    def __init__(
        self, db: Database, cutter: RowEditor | None, stored: Relation, kept: set[int], reread: set[int]
    ) -> None:
        self._db, self._cutter, self._stored, self._kept, self._reread = db, cutter, stored, kept, reread
        self.ids = frozenset(kept).union(cutter.ids if cutter else ())

    def edit(self, rows: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        """Yield the rows without their templates, and those that are kept with their stored text."""
        return map(self._keep, self._cutter.edit(rows) if self._cutter else [rows])

    def _keep(self, rows: pa.RecordBatch) -> pa.RecordBatch:
        if not (ids := self._kept.intersection(rows["url_id"].to_pylist())):
            return rows
        pages = rows.to_pylist()
        found = self._db.arrow("FROM stored SEMI JOIN ids USING (url_id)", stored=self._stored, ids=self._db.ids(ids))
        stored = {row["url_id"]: row for row in found.to_pylist()}
        for page in pages:
            if old := stored.get(page["url_id"]):
                page["uncut_hash"] = page["uncut_hash"] or page["content_hash"]
                names = (*_KEPT, "extractor_version") if page["url_id"] in self._reread else _KEPT
                page |= {name: old[name] for name in names}
        return pa.RecordBatch.from_pylist(pages, arrow_schema(PAGES))
