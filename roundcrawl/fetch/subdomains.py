"""Gives each registrable domain an allowance of hosts, so that endless subdomains come to an end.

A host spends one when its first page is fetched, and earns ten if it has a document that is no copy. So the subdomains
of a mirror run out, while a platform of blogs is crawled whole, some ten times as many in each round.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from roundcrawl.model.reasons import CHECKED, Reason
from roundcrawl.model.records import Host, Url
from roundcrawl.policy import outcomes
from roundcrawl.settings import Settings
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import Commit
from roundcrawl.store.schema import CATALOG, HOSTS
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import Relation, queries_beside, query
from roundcrawl.store.suffixes import sharding_of
from roundcrawl.web.urls import domain_of

FIRST_ALLOWANCE = 50
_EARNED_BY_A_HOST = 10
_sql = queries_beside(__file__)


@dataclass
class ExcessHosts:
    """New hosts that are beyond their domain's allowance."""

    hosts: set[str] = field(default_factory=set)
    excluded: list[Url] = field(default_factory=list)  # URLs of the domains whose allowance has run out
    some_wait: bool = False  # some hosts wait for the allowance that the admitted ones may earn


def beyond_allowance(
    db: Database, head: Commit, urls: Sequence[Url], known: Mapping[str, Host], now: float
) -> ExcessHosts:
    """Return which new hosts among `urls` may not be fetched in this round."""
    new = _new_subdomains(urls, known, db.settings)
    left_out = ExcessHosts()
    if not new:
        return left_out
    sharding = sharding_of(db.store, head)
    shards = {sharding.shard_of(host) for hosts in new.values() for host in hosts}
    committed = Snapshot.of(head, shards)
    spent = _count(db, query("SELECT host FROM hosts WHERE pages > 0", hosts=db.all(HOSTS, committed)), list(new))
    large = [domain for domain, hosts in new.items() if spent.get(domain, 0) + len(hosts) > FIRST_ALLOWANCE]
    catalog = db.current(CATALOG, committed)
    earning = _count(db, query("SELECT host FROM pages WHERE standing = 'kept'", pages=catalog), large) if large else {}
    for domain in large:
        left = FIRST_ALLOWANCE + _EARNED_BY_A_HOST * earning.get(domain, 0) - spent.get(domain, 0)
        hosts = sorted(
            new[domain], key=lambda host: (host not in known, -max(url.priority for url in new[domain][host]))
        )
        left_out.hosts.update(beyond := hosts[max(left, 0) :])
        if left > 0:
            left_out.some_wait |= bool(beyond)
            continue
        detail = f"{earning.get(domain, 0)} of {spent[domain]} hosts of {domain} had content of their own"
        left_out.excluded += [
            outcomes.excluded(url, Reason.TRAP, now, detail) for host in beyond for url in new[domain][host]
        ]
    return left_out


def _new_subdomains(
    urls: Sequence[Url], known: Mapping[str, Host], settings: Settings
) -> dict[str, dict[str, list[Url]]]:
    """Group by domain and host the URLs of subdomains with no page yet, except those with a seed or a hint."""
    by_host = defaultdict(list)
    for url in urls:
        if url.reason not in CHECKED and (url.host not in known or not known[url.host].pages):
            by_host[url.host].append(url)
    new: dict[str, dict[str, list[Url]]] = defaultdict(dict)
    for host, own in by_host.items():
        domain, site = domain_of(host), settings.for_host(host)
        is_vouched_for = any(url.depth == 0 or url.hint or site.matches(site.not_traps, url.url) for url in own)
        if host.removeprefix("www.") != domain and not is_vouched_for:
            new[domain][host] = own
    return new


def _count(db: Database, hosts: Relation, domains: Sequence[str]) -> dict[str, int]:
    return dict(db.rows(_sql("hosts_by_domain", hosts=hosts, domains=db.texts("domain", domains))))
