"""Which shard owns the hosts in some rows."""

import pyarrow as pa

from roundcrawl.policy.sharding import shard_of
from roundcrawl.store.database import Database, Held
from roundcrawl.store.sql import Relation
from roundcrawl.web.urls import domain_of, url_id


def owners_of(db: Database, rows: Relation, shards: int) -> Held:
    """Each host in `rows` with its shard as `owner`, its `domain`, and the `domain_bit` among a page's linkers."""
    hosts = db.column("SELECT DISTINCT host FROM given", given=rows)
    domains = [domain_of(host) for host in hosts]
    return db.load(
        {
            "host": pa.array(hosts, pa.string()),
            "owner": pa.array([shard_of(host, shards) for host in hosts], pa.int32()),
            "domain": pa.array(domains, pa.string()),
            "domain_bit": pa.array([1 << url_id(domain) % 64 for domain in domains], pa.uint64()),
        }
    )
