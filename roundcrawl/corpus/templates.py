"""Learns each host's template from a round's pages, and cuts it out of them before they are published."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from roundcrawl.extract.layout import columns_of, parts_of, places_of
from roundcrawl.extract.page import document_hash
from roundcrawl.extract.parts import text_of
from roundcrawl.extract.template import SAMPLE_PAGES, Template
from roundcrawl.model.controls import Action
from roundcrawl.policy.copies.similarity import signature, word_count
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, PAGES, TEMPLATES
from roundcrawl.store.sql import Relation, queries_beside, query

_sql = queries_beside(__file__)
_OLDER = " with an older template"  # in `extractor_version`, which makes the page stale for a reprocess
_WRITTEN = (
    *("text", "markdown", "heading_anchors", "layout", "part_details", "takes_template"),
    *("word_count", "content_hash", "uncut_hash", "signature", "extractor_version"),
)
_READ = ["url_id", "host", "title", "fetched_round", *_WRITTEN]
_ROWS_AT_ONCE = 500


def cut_templates(db: Database, round_: OpenRound, shards: Sequence[int], files: Sequence[DataFile]) -> list[DataFile]:
    """The files of pages, with those replaced that had something to cut, and files of what was learned."""
    pages = query(
        "SELECT url_id, host, layout FROM pages WHERE takes_template AND layout IS NOT NULL", pages=db.all(PAGES, files)
    )
    templates, learned = _learn(db, round_, shards, pages) if files else ({}, [])
    if not templates:
        return [*files, *learned]
    hosts = db.texts("host", templates)
    concerned = query("FROM pages SEMI JOIN hosts USING (host)", pages=pages, hosts=hosts)
    ids = {
        row["url_id"]: row["host"]
        for batch in db.batches(concerned, _ROWS_AT_ONCE)
        for row in batch.to_pylist()
        if any(templates[row["host"]].cuts(places_of(row["layout"])))
    }
    if not ids:
        return [*files, *learned]
    cutter = _Cutter(round_, templates, _published_hashes(db, round_, shards, ids))
    return [*(new for file in files for new in cutter.rewritten(file)), *learned]


def _learn(
    db: Database, round_: OpenRound, shards: Sequence[int], pages: Relation
) -> tuple[dict[str, Template], list[DataFile]]:
    """The templates of the hosts that have one, and files with each host whose sample has changed."""
    hosts = db.materialize(query("SELECT DISTINCT host FROM pages", pages=pages))
    if not hosts.count:
        return {}, []
    stored = db.current(TEMPLATES, round_.head.files_of(TEMPLATES, shards), only=hosts, by="host")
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


def _published_hashes(
    db: Database, round_: OpenRound, shards: Sequence[int], ids: Mapping[int, str]
) -> dict[int, str | None]:
    """For each of the pages, given with their hosts, the hash that it has in the store, if it is there."""
    wanted = db.load({"url_id": pa.array(list(ids), pa.uint64()), "host": list(ids.values())})
    catalog = db.current(CATALOG, round_.head.files_of(CATALOG, shards), only=wanted)
    known = db.rows("SELECT url_id, content_hash FROM catalog WHERE standing <> 'removed'", catalog=catalog)
    return dict.fromkeys(ids) | dict(known)


class _Cutter:
    def __init__(
        self, round_: OpenRound, templates: Mapping[str, Template], published: Mapping[int, str | None]
    ) -> None:
        self._round, self._templates, self._published = round_, templates, published
        self._is_reprocess = bool(round_.controls(Action.REPROCESS))

    def rewritten(self, file: DataFile) -> list[DataFile]:
        ids = parquet.read(self._round.store, PAGES, [file], ["url_id"])["url_id"].to_pylist()
        if self._published.keys().isdisjoint(ids):
            return [file]
        table = parquet.read(self._round.store, PAGES, [file])
        chosen = pa.array([url_id in self._published for url_id in ids], pa.bool_())
        rest, own = table.filter(pc.invert(chosen)), table.filter(chosen)
        pieces = [rest]
        for batch in own.to_batches(_ROWS_AT_ONCE):
            rows = [self._cut(row) for row in batch.select(_READ).to_pylist()]
            columns = {
                name: [row[name] for row in rows] if name in _WRITTEN else batch[name] for name in table.column_names
            }
            pieces.append(pa.table(columns, table.schema))
        return parquet.write(self._round.store, PAGES, pa.concat_tables(pieces), self._round.number, by_shard=True)

    def _cut(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """By the newest template, unless an older one gives the published document: then nothing has changed."""
        parts, cuts = parts_of(row), self._templates[row["host"]].cuts(places_of(row["layout"]))
        versions = [[part for number, part in enumerate(parts) if number not in cut] for cut in cuts]
        takes_newest = self._is_reprocess and row["fetched_round"] < self._round.number
        published = None if takes_newest else self._published[row["url_id"]]
        same = (kept for kept in versions if published and document_hash(row["title"], text_of(kept)) == published)
        kept = next(same, versions[0])
        text = text_of(kept)
        return columns_of(row["title"], kept) | {
            "takes_template": False,
            "word_count": word_count(text),
            "content_hash": document_hash(row["title"], text),
            "uncut_hash": row["content_hash"],
            "signature": row["signature"] and signature(text),
            "extractor_version": row["extractor_version"] + ("" if kept is versions[0] else _OLDER),
        }
