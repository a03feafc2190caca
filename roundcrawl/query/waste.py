"""Finds the `exclude` pattern that would save the most requests and lose no document."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from duckdb import DuckDBPyConnection

from roundcrawl.query.connection import execute_query
from roundcrawl.settings import Settings
from roundcrawl.store.sql import queries_beside
from roundcrawl.web.urls import target_with_route

_sql = queries_beside(__file__)
_LEAST_WASTED = 10
_MOST_URLS = 50_000
_MOST_TRIED = 10
_PLAIN = re.compile(r"[\w%.~:-]{1,40}", re.ASCII).fullmatch  # what can be printed and pasted as it is


def waste_advice(connection: DuckDBPyConnection, settings: Settings) -> Iterator[str]:
    """Suggest the pattern that matches the most wasted requests and no useful URL, if one saves enough."""
    rows = execute_query(connection, _sql("advice/waste", least_wasted=_LEAST_WASTED, most_urls=_MOST_URLS)).fetchall()
    useful = [url for _, url, _, is_of_use in rows if is_of_use]
    requested, held_back = Counter[str](), Counter[str]()
    for _, url, was_requested, is_of_use in rows:
        if not is_of_use:
            (requested if was_requested else held_back).update(set(_patterns_for(url)))
    needed = {pattern for url in useful for pattern in _patterns_for(url)}
    ranked = sorted(requested.keys() - needed, key=lambda each: (-requested[each], -held_back[each], -len(each), each))
    for pattern in ranked[:_MOST_TRIED]:
        if requested[pattern] >= _LEAST_WASTED and not any(map(re.compile(pattern).search, useful)):
            host = rows[0][0]
            more = f", and {held_back[pattern]:,} more were held back" if held_back[pattern] else ""  # as traps
            kept = "".join(f"{_as_toml(each)}, " for each in settings.for_host(host).exclude)
            yield f"{requested[pattern]:,} URLs of one kind gave no document{more}. To leave them all out, set:"
            yield from ("  [[site]]", f'  host = "{host}"', f"  exclude = [{kept}'{pattern}']")
            return


def _as_toml(pattern: str) -> str:
    """Quote a pattern as it is written, unless it has what single quotes cannot hold."""
    return f"'{pattern}'" if pattern.isprintable() and "'" not in pattern else json.dumps(pattern, ensure_ascii=False)


def _patterns_for(url: str) -> Iterator[str]:
    path, _, query = target_with_route(url).partition("?")
    for segment in filter(_PLAIN, path.split("/")):
        yield rf"/{_escaped(segment)}(/|\?|$)"
        if ":" in segment:
            yield f"/{_escaped(segment.partition(':')[0])}:"
    for name, _, value in (pair.partition("=") for pair in query.split("&")):
        if _PLAIN(name):
            yield f"[?&]{_escaped(name)}="
            if _PLAIN(value):
                yield f"[?&]{_escaped(name)}={_escaped(value)}(&|$)"


def _escaped(plain: str) -> str:
    return plain.replace(".", r"\.")
