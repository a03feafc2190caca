"""Applies the scope to URLs that no round has judged by it."""

from collections.abc import Iterable, Mapping
from typing import Any

from duckdb import DuckDBPyConnection

from roundcrawl.policy.admission import Admission
from roundcrawl.settings import Settings
from roundcrawl.web import suffixes

PLACE = ("url", "host", "purpose", "depth", "hops", "named_by", "listed_by")  # what admission asks about a URL
_SEEDS = "SELECT url, added_by FROM internal.seeds WHERE domain IN ?::VARCHAR[] AND withdrawn_with IS NULL"


def admission_for(connection: DuckDBPyConnection, settings: Settings, hosts: Iterable[str]) -> Admission:
    """Return what judges the URLs of `hosts`, by the committed seeds and the store's own list of suffixes."""
    rules = tuple(rule for (rule,) in connection.execute("SELECT rule FROM internal.suffixes").fetchall())
    pinned = suffixes.suffix_list(rules) if rules else suffixes.installed()
    seeds = dict(connection.execute(_SEEDS, [list(set(map(pinned.domain_of, hosts)))]).fetchall())
    return Admission(settings, seeds, seeds, pinned)


def is_admitted(admission: Admission, row: Mapping[str, Any]) -> bool:
    """Whether a known URL is part of the crawl. An imported one is not judged until it falls due."""
    return admission.refusal(*(row[name] for name in PLACE)) is None
