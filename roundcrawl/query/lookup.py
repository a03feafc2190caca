"""Finds the document that a URL leads to."""

from typing import Any

from roundcrawl.errors import InputError
from roundcrawl.query.connection import first_row, querying
from roundcrawl.query.explain import explain
from roundcrawl.store.store import Store

_DOCUMENT = """SELECT url, title, last_changed_at, details['incomplete'] AS incomplete,
    coalesce(markdown, text, '') AS markdown, comments FROM documents WHERE url = ?"""
_REDIRECT = "SELECT target_url FROM links WHERE kind = 'redirect' AND source_url = ?"
_MOST_HOPS = 20


def find_document(store: Store, typed: str) -> dict[str, Any]:
    """Return the document at a URL, through redirects and from a copy, or raise InputError with why there is none."""
    path: list[str] = []
    while True:
        found = explain(store, typed)
        path.append(found.url)
        with querying(store, bounded=True) as connection:
            if found.document and (document := first_row(connection, _DOCUMENT, found.url)):
                return document
            typed = found.copy_of or first_row(connection, _REDIRECT, found.url).get("target_url", "")
        if not typed or typed in path or len(path) > _MOST_HOPS:
            break
    reasons = [found.state, found.reason and f"{found.reason}: {found.meaning}", found.detail]
    reasons += [f"the store knows {url}" for url in found.similar_urls]
    raise InputError(f"there is no document for {' -> '.join(path)} ({'; '.join(filter(None, reasons))})")
