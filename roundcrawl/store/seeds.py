"""The stored seeds, from which the scope follows."""

from collections.abc import Callable, Collection, Iterable, Sequence

from roundcrawl.policy.admission import Admission
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, Stage, files_of
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import SEEDS
from roundcrawl.store.sql import Relation, query

_DISTINCT_SEEDS = r"""
    SELECT DISTINCT ON (host, added_by, CASE
        WHEN added_by IS NOT NULL THEN url
        WHEN $by_directory THEN regexp_replace(split_part(url, '?', 1), '/[^/]*\.[A-Za-z]\w*$', '/')
    END) url, added_by
    FROM seeds SEMI JOIN domains USING (domain)"""

_SEEDS_BY_ORIGIN = """
    SELECT DISTINCT ON (string_split(url, '/')[1:3], added_by) url, added_by
    FROM seeds SEMI JOIN domains USING (domain)"""


def seed_files(round_: OpenRound, shards: Collection[int]) -> list[DataFile]:
    """Those of `shards`, with what they have added in this round."""
    outputs = round_.outputs(Stage.FRONTIER, shards) if round_.plan.inbox else {}
    added = (file for output in outputs.values() for file in output.files)
    return [*round_.head.files_of(SEEDS, shards), *files_of(SEEDS, added)]


def live_seeds(db: Database, files: Sequence[DataFile]) -> Relation:
    return query("FROM seeds WHERE withdrawn_with IS NULL", seeds=db.current(SEEDS, files))


def admission_for(db: Database, seeds: Sequence[DataFile] | Relation, hosts: Iterable[str]) -> Admission:
    """Good for `hosts`. It has only the seeds of their domains, and one of those that bring the same into scope."""
    if db.settings.scope == "web":
        return Admission(db.settings, ())
    domains = db.texts("domain", {db.suffixes.domain_of(host) for host in hosts})
    live = seeds if isinstance(seeds, Relation) else live_seeds(db, seeds)
    added_by = dict(db.rows(_DISTINCT_SEEDS, seeds=live, domains=domains, by_directory=db.settings.scope == "prefix"))
    return Admission(db.settings, added_by.keys(), added_by, db.suffixes)


def private_seeds(db: Database, files: Callable[[], Sequence[DataFile]]) -> dict[str, str | None]:
    """A seed for each origin in the domains that have `headers_from_env`, with the URL whose redirect added it."""
    hosts = {site.host.removeprefix("*.") for site in db.settings.site if site.headers_from_env}
    if not hosts:
        return {}
    domains = db.texts("domain", set(map(db.suffixes.domain_of, hosts)))
    return dict(db.rows(_SEEDS_BY_ORIGIN, seeds=live_seeds(db, files()), domains=domains))


def seeded_hosts(db: Database, seeds: Sequence[DataFile], hosts: Iterable[str]) -> set[str]:
    """In the domains of `hosts`. Only the system's DNS tells them from others, by its search domains."""
    if db.settings.dns_servers:
        return set()
    domains = db.texts("domain", {db.suffixes.domain_of(host) for host in hosts})
    found = "SELECT DISTINCT host FROM seeds SEMI JOIN domains USING (domain)"
    return set(db.column(found, seeds=live_seeds(db, seeds), domains=domains))
