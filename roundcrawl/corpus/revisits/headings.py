"""Finds the pages that have only gained or lost the heading of something that was left out, such as teasers."""

from collections.abc import Mapping, Sequence

from roundcrawl.extract.layout import pack_layout, places_of
from roundcrawl.extract.parts import Part
from roundcrawl.extract.template import Template
from roundcrawl.policy.noise import Difference
from roundcrawl.store.database import Database
from roundcrawl.store.schema import TEMPLATES
from roundcrawl.store.snapshot import Snapshot


def find_stray_headings(
    db: Database, committed: Snapshot, hosts: Mapping[int, str], differences: Mapping[int, Sequence[Difference]]
) -> set[int]:
    """Return the pages whose one difference is in headings that head nothing, and that their host's template has."""
    pages = {url_id: own[0].headings for url_id, own in differences.items() if own and own[0].headings}
    if not pages:
        return set()
    named = db.texts("host", {hosts[url_id] for url_id in pages})
    rows = db.arrow(db.current(TEMPLATES, committed, only=named, by="host")).to_pylist()
    templates = {row["host"]: Template.from_row(row).keys() for row in rows}

    def keys_of(headings: Sequence[str]) -> set[int]:
        return {place.key for place in places_of(pack_layout(None, [Part(each, each) for each in headings]))}

    return {url_id for url_id, own in pages.items() if keys_of(own) <= templates.get(hosts[url_id], set())}
