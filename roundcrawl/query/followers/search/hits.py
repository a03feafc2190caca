"""Answers a query: the best chunks, ordered by their words, their page's rank, and variety."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tantivy import DocAddress, Occur, Query

from roundcrawl.errors import InputError
from roundcrawl.query.followers.search.index import SCHEMA
from roundcrawl.query.followers.search.queries import parse_query
from roundcrawl.query.followers.search.reader import IndexReader, open_index
from roundcrawl.query.followers.search.snippets import snippet_of
from roundcrawl.store.store import Store

_log = logging.getLogger(__name__)
_SPARE_CANDIDATES, _MOST_PASSES = 200, 4
_RANK_POWER = 0.05  # a page with ten times the rank scores 12% more
_REPEAT_WEIGHT = 0.5  # a chunk's score is halved for each better chunk of its page
_s3_store_at = lru_cache(maxsize=8)(Store.at)  # to make a client takes longer than a search


@dataclass(frozen=True)
class Hit:
    """A chunk that matches. Its `snippet` is plain text, with each match between `**`."""

    url: str
    link: str
    title: str | None
    headings: list[str]
    snippet: str
    score: float
    chunk_id: str | None
    kind: str | None
    language: str | None


def store_at(location: str, s3_client: Any) -> Store:
    """Like `Store.at`, for one search after another."""
    return (_s3_store_at if location.startswith("s3://") else Store.at)(location, None, s3_client)


def search(
    store: Store, text: str, limit: int, filters: Mapping[str, str | None], notify: Callable[[str], None] = _log.info
) -> list[Hit]:
    """Bring the index up to date, and return the best hits. `filters` may have a host, a kind and a language."""
    if not (isinstance(text, str) and isinstance(limit, int) and limit > 0):
        raise InputError(f"a search takes a text, and a limit above 0, not {text!r:.80} and {limit!r}")
    index = open_index(store, notify)
    parsed, hits = parse_query(index.searcher, text, filters), []
    for score, address in _best_chunks(index, parsed.query, min(limit, index.searcher.num_docs)):
        chunk = json.loads(index.searcher.doc(address)["chunk"][0])
        hits.append(Hit(snippet=snippet_of(chunk.pop("text"), chunk["language"], parsed), score=score, **chunk))
    return hits


def _best_chunks(index: IndexReader, query: Query, limit: int) -> list[tuple[float, DocAddress]]:
    """A long page may take all places among the candidates. The search is then repeated without the pages found."""
    scored, repeats = [], Counter[Any]()
    for _ in range(_MOST_PASSES):
        found = index.searcher.search(query, limit + _SPARE_CANDIDATES, count=False).hits
        url_ids: list[Any] = index.searcher.fast_field_values("url_id", [address for _, address in found])
        for (score, address), url_id in zip(found, url_ids, strict=True):
            weight = index.rank_of(url_id) ** _RANK_POWER * _REPEAT_WEIGHT ** repeats[url_id]
            scored.append(((score or 1) * weight, address))  # filters alone give no score
            repeats[url_id] += 1
        if len(found) < limit + _SPARE_CANDIDATES or len(repeats) >= limit:
            break
        seen = Query.term_set_query(SCHEMA, "url_id", list(repeats))
        query = Query.boolean_query([(Occur.Must, query), (Occur.MustNot, seen)])
    return sorted(scored, key=lambda each: -each[0])[:limit]
