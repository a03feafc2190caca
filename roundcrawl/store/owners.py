"""Who answers for the hosts in some rows: the shards that own them, and the controls that cover them."""

import pyarrow as pa

from roundcrawl.model.controls import Controls
from roundcrawl.policy.sharding import ShardMap
from roundcrawl.store.database import Database, TempTable
from roundcrawl.store.sql import Relation
from roundcrawl.web.urls import twins, url_id


def owners_of(db: Database, rows: Relation, sharding: ShardMap) -> TempTable:
    """Return each host in `rows` with its shard as `owner`, its `domain`, and its `domain_bit` for `linker_bits`."""
    hosts = db.column("SELECT DISTINCT host FROM given", given=rows)
    domains = [sharding.suffixes.domain_of(host) for host in hosts]
    return db.load(
        {
            "host": pa.array(hosts, pa.string()),
            "owner": pa.array([sharding.shard_of(host) for host in hosts], pa.int32()),
            "domain": pa.array(domains, pa.string()),
            "domain_bit": pa.array([1 << url_id(domain) % 64 for domain in domains], pa.uint64()),
        }
    )


def controlled_hosts(db: Database, controls: Controls, rows: Relation) -> set[str]:
    """Return the hosts that a block or throttle names, their `www.` twins, and those of `rows` under a `*.domain`."""
    targets = {name for target in (*controls.blocks, *controls.throttles) if target for name in twins(target)}
    patterns = {target for target in targets if target.startswith("*.")}
    if not patterns:
        return targets
    covered = "FROM (SELECT DISTINCT host FROM rows) SEMI JOIN patterns ON internal.matches_wildcard(pattern, host)"
    return targets - patterns | set(db.column(covered, rows=rows, patterns=db.texts("pattern", patterns)))
