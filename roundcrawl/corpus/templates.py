"""Learns each host's template from a round's pages, and cuts it out of them as they are published."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from roundcrawl.corpus.entries import StoredEntries
from roundcrawl.extract.comments.columns import comment_words
from roundcrawl.extract.layout import columns_of, parts_of, places_of
from roundcrawl.extract.page import document_hash
from roundcrawl.extract.parts import text_of
from roundcrawl.extract.template import SAMPLE_PAGES, Template, without_template
from roundcrawl.model.controls import Action
from roundcrawl.policy.copies.similarity import signature, word_count
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import TEMPLATES
from roundcrawl.store.sql import Relation, queries_beside, query

_sql = queries_beside(__file__)
_OLDER = " with an older template"  # in `extractor_version`, which makes the page stale for a reprocess
_WRITTEN = (
    *("text", "markdown", "heading_anchors", "layout", "part_details", "takes_template"),
    *("word_count", "content_hash", "uncut_hash", "signature", "extractor_version"),
)
_READ = ["url_id", "host", "title", "fetched_round", "comment_parts", *_WRITTEN]
_ROWS_AT_ONCE = 500


def learn_templates(
    db: Database, round_: OpenRound, shards: Sequence[int], pages: Relation, catalog: StoredEntries
) -> tuple["TemplateCutter | None", list[DataFile]]:
    """Learn from the pages that are to be published. Return a cutter if any has something to cut, and the new files."""
    pages = query("SELECT url_id, host, layout FROM pages WHERE takes_template AND layout IS NOT NULL", pages=pages)
    templates, learned = _learn(db, round_, shards, pages)
    if not templates:
        return None, learned
    hosts = db.texts("host", templates)
    concerned = query("FROM pages SEMI JOIN hosts USING (host)", pages=pages, hosts=hosts)
    ids = {
        row["url_id"]: row["host"]
        for batch in db.batches(concerned, _ROWS_AT_ONCE)
        for row in batch.to_pylist()
        if any(templates[row["host"]].cuts(places_of(row["layout"])))
    }
    if not ids:
        return None, learned
    published = db.rows("SELECT url_id, content_hash FROM entries", entries=catalog.live(db.ids_with_hosts(ids)))
    return TemplateCutter(round_, templates, dict.fromkeys(ids) | dict(published)), learned


def _learn(
    db: Database, round_: OpenRound, shards: Sequence[int], pages: Relation
) -> tuple[dict[str, Template], list[DataFile]]:
    """The templates of the hosts that have one, and files with each host whose sample has changed."""
    hosts = db.materialize(query("SELECT DISTINCT host FROM pages", pages=pages))
    if not hosts.count:
        return {}, []
    stored = db.current(TEMPLATES, round_.committed(shards), only=hosts, by="host")
    templates, tables = {}, []
    for batch in db.batches(_sql("template_samples", pages=pages, templates=stored, most=SAMPLE_PAGES), _ROWS_AT_ONCE):
        rows = []
        for row in batch.to_pylist():
            template = Template() if row["version"] is None else Template.from_row(row)
            before = template.version, template.sample
            template.learn({page["url_id"]: page["layout"] for page in row["pages"]})
            if template.version:
                templates[row["host"]] = Template(template.version, template.entries)
            if (template.version, template.sample) != before:
                changed_round = row["changed_round"] if template.version == before[0] else round_.number
                rows.append(template.as_row() | {"host": row["host"], "changed_round": changed_round})
        tables.append(to_arrow(TEMPLATES, rows, shard=lambda row: round_.shard_of(row["host"]), round=round_.number))
    return templates, parquet.write(round_.store, TEMPLATES, pa.concat_tables(tables), round_.number, by_shard=True)


class TemplateCutter:
    """Cuts templates out of the pages in `published`, which gives the hash that each of them has in the store."""

    def __init__(
        self, round_: OpenRound, templates: Mapping[str, Template], published: Mapping[int, str | None]
    ) -> None:
        self._round, self._templates, self._published = round_, templates, published
        self._is_reprocess = bool(round_.controls(Action.REPROCESS))
        self.ids = frozenset(published)

    def edit(self, rows: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        """Yield the rows that have nothing to cut, and then the others, cut."""
        is_chosen = pa.array([url_id in self.ids for url_id in rows["url_id"].to_pylist()], pa.bool_())
        yield rows.filter(pc.invert(is_chosen))
        chosen = rows.filter(is_chosen)
        cut = [self._cut(row) for row in chosen.select(_READ).to_pylist()]
        columns = {name: [row[name] for row in cut] if name in _WRITTEN else chosen[name] for name in rows.schema.names}
        yield pa.RecordBatch.from_pydict(columns, rows.schema)

    def _cut(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """By the newest template, unless an older one gives the published document: then nothing has changed."""
        by_version = self._templates[row["host"]].versions_for(places_of(row["layout"]))
        versions = (without_template(row, keys) or parts_of(row) for keys in by_version)
        newest = next(versions)
        takes_newest = self._is_reprocess and row["fetched_round"] < self._round.number
        published = None if takes_newest else self._published[row["url_id"]]
        hash_of = partial(document_hash, row["title"], rest=comment_words(row))
        same = (kept for kept in chain([newest], versions) if hash_of(text_of(kept)) == published)
        kept = next(same, newest) if published else newest
        text = text_of(kept)
        return columns_of(row["title"], kept) | {
            "takes_template": False,
            "word_count": word_count(text),
            "content_hash": hash_of(text),
            "uncut_hash": row["content_hash"],
            "signature": row["signature"] and signature(text),
            "extractor_version": row["extractor_version"] + ("" if kept is newest else _OLDER),
        }
