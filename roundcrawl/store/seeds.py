"""The stored seeds, from which the scope follows."""

from collections.abc import Collection, Iterable

from roundcrawl.policy.admission import Admission
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import SEEDS, Table
from roundcrawl.store.snapshot import Snapshot, Source
from roundcrawl.store.sql import Relation, query

_DISTINCT_SEEDS = r"""
    SELECT DISTINCT ON (host, added_by, CASE
        WHEN added_by IS NOT NULL THEN url
        WHEN $by_directory THEN regexp_replace(regexp_extract(url, '^[^?#]*'), '/[^/]*\.[A-Za-z]\w*$', '/')
    END) url, added_by
    FROM seeds SEMI JOIN domains USING (domain)"""

_SEEDS_BY_ORIGIN = """
    SELECT DISTINCT ON (string_split(url, '/')[1:3], added_by) url, added_by
    FROM seeds SEMI JOIN domains USING (domain)"""


def seeds_so_far(round_: OpenRound, shards: Collection[int]) -> Snapshot:
    """Return the seeds of `shards`, with those that the shards that have begun the round have added in it."""

    def added(table: Table) -> list[DataFile]:
        begun = round_.outputs(Stage.FRONTIER, shards) if round_.plan.inbox else {}
        return round_.files(Stage.FRONTIER, table, begun) if begun else []

    return round_.committed(shards).plus(Snapshot(added))


def live_seeds(db: Database, seeds: Source) -> Relation:
    """Return the seeds that have not been withdrawn."""
    return query("FROM seeds WHERE withdrawn_with IS NULL", seeds=db.current(SEEDS, seeds))


def admission_for(db: Database, seeds: Source | Relation, hosts: Iterable[str]) -> Admission:
    """Build an Admission that is valid for `hosts` only.

    It has the seeds of their domains, and just one of those that bring the same into scope.
    """
    if db.settings.scope == "web":
        return Admission(db.settings, ())
    domains = db.texts("domain", {db.suffixes.domain_of(host) for host in hosts})
    live = seeds if isinstance(seeds, Relation) else live_seeds(db, seeds)
    added_by = dict(db.rows(_DISTINCT_SEEDS, seeds=live, domains=domains, by_directory=db.settings.scope == "prefix"))
    return Admission(db.settings, added_by.keys(), added_by, db.suffixes)


def private_seeds(db: Database, seeds: Source) -> dict[str, str | None]:
    """Return a seed for each origin in the domains with `headers_from_env`, and the URL whose redirect added it."""
    hosts = {site.host.removeprefix("*.") for site in db.settings.site if site.headers_from_env}
    if not hosts:
        return {}
    domains = db.texts("domain", set(map(db.suffixes.domain_of, hosts)))
    return dict(db.rows(_SEEDS_BY_ORIGIN, seeds=live_seeds(db, seeds), domains=domains))


def seeded_hosts(db: Database, seeds: Source, hosts: Iterable[str]) -> set[str]:
    """Return the seeds' hosts in the domains of `hosts`.

    Only the system's DNS treats them differently, by trying its search domains.
    """
    if db.settings.dns_servers:
        return set()
    domains = db.texts("domain", {db.suffixes.domain_of(host) for host in hosts})
    found = "SELECT DISTINCT host FROM seeds SEMI JOIN domains USING (domain)"
    return set(db.column(found, seeds=live_seeds(db, seeds), domains=domains))
