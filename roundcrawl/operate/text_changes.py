"""What parsing the stored bodies again would do to the documents, judged by a sample of them."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from roundcrawl.corpus.reparse import parse_stored, stale_in_store, stored_bodies
from roundcrawl.extract.parsing import PageParser
from roundcrawl.extract.parts import markdown_of, text_of
from roundcrawl.extract.records import Page
from roundcrawl.extract.template import Template, without_template
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import Commit
from roundcrawl.store.schema import CATALOG, PAGES, TEMPLATES
from roundcrawl.store.sql import queries_beside

SAMPLE_DOCUMENTS = 300
_EXAMPLES = 3
_DIFF_LINES, _LINE_CHARACTERS = 16, 160
_sql = queries_beside(__file__)


@dataclass(frozen=True)
class TextChange:
    """How one document would change, as the first lines of a diff."""

    url: str
    diff: list[str]


@dataclass(frozen=True)
class TextChanges:
    """How many documents `reprocess` would change, with a few examples."""

    stale: int = 0  # the documents that `reprocess` would parse
    sampled: int = 0
    changed: int = 0  # of the stale ones
    examples: list[TextChange] = field(default_factory=list)

    @property
    def is_estimate(self) -> bool:
        return self.sampled < self.stale


def text_changes(db: Database, head: Commit) -> TextChanges:
    """Parse a sample of the stale documents again, and compare the result with what is stored."""
    parsing, catalog = PageParser(db.settings), db.current(CATALOG, head)
    stale = db.materialize(_sql("stale_documents", stale=stale_in_store(db, head, parsing), catalog=catalog))
    if not stale.count:
        return TextChanges()
    # An id is a hash, so the first ids are as good as a random sample.
    sample = db.materialize("FROM stale ORDER BY url_id LIMIT $most", stale=stale, most=SAMPLE_DOCUMENTS)
    with parsing.pool:
        parsed = parse_stored(parsing, stored_bodies(db, head, sample))
        pages: dict[int, Page] = {row["url_id"]: page for row, page in parsed}
    documents = db.arrow(_sql("document_texts", pages=db.all(PAGES, head), wanted=sample)).to_pylist()
    documents = [document for document in documents if document["url_id"] in pages]
    _cut_templates(db, head, pages, {document["url_id"]: document["host"] for document in documents})
    diffs = ((document["url"], _diff(document, pages[document["url_id"]])) for document in documents)
    changes = [TextChange(url, diff) for url, diff in diffs if diff]
    changed = round(len(changes) * stale.count / sample.count)
    return TextChanges(stale.count, sample.count, changed, changes[:_EXAMPLES])


def _cut_templates(db: Database, head: Commit, pages: dict[int, Page], hosts: Mapping[int, str]) -> None:
    """Each host's template learns from the sample, as it would from all the pages."""
    layouts: dict[str, dict[int, bytes]] = defaultdict(dict)
    for url_id, host in hosts.items():
        if pages[url_id].takes_template and (layout := pages[url_id].layout):
            layouts[host][url_id] = layout
    rows = db.arrow(db.current(TEMPLATES, head, db.texts("host", layouts), "host")).to_pylist()
    stored = {row["host"]: Template.from_row(row) for row in rows}
    for host, own in layouts.items():
        template = stored.get(host, Template())
        template.learn(own)
        for url_id in own:
            if kept := without_template(vars(page := pages[url_id]), template.keys()):
                pages[url_id] = replace(page, text=text_of(kept), markdown=markdown_of(kept))


def _diff(document: Mapping[str, Any], page: Page) -> list[str]:
    """Of the text, or else of the Markdown. Empty if the document would stay as it is."""
    old = _lines(document["title"], document["text"], dict(document["fields"] or ()), document["records"] or ())
    new = _lines(page.title, page.text, page.fields, [vars(record) for record in page.records])
    old += (document["comments"] or "").splitlines()
    new += (page.comments or "").splitlines()
    if old == new:
        old = document["markdown"].split("\n") if document["has_rich_markdown"] else []
        new = page.markdown.split("\n") if page.has_rich_markdown else []
    lines = [line for line in difflib.unified_diff(old, new, n=0, lineterm="") if not line.startswith("@@")][2:]
    lines = [line for line in lines if line[1:].strip()] or lines
    shown = [line[:_LINE_CHARACTERS] + "..." * (len(line) > _LINE_CHARACTERS) for line in lines[:_DIFF_LINES]]
    return shown + [f"and {len(lines) - _DIFF_LINES:,} more lines"] * (len(lines) > _DIFF_LINES)


def _lines(title: str | None, text: str, fields: Mapping[str, str], records: Iterable[Mapping[str, Any]]) -> list[str]:
    return [
        f"title: {title}",
        *(f"field {name}: {value}" for name, value in fields.items()),
        *(f"record {record['name']}: {record['data']}" for record in records),
        *text.splitlines(),
    ]
