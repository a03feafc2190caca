"""What several stages need to know about the hosts in hand."""

from collections.abc import Collection, Iterable, Sequence

import pyarrow as pa

from roundcrawl.model.controls import Action, Controls
from roundcrawl.policy.admission import Admission
from roundcrawl.policy.sharding import shard_of
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, Stage, files_of
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import SEEDS
from roundcrawl.store.sql import literal
from roundcrawl.web.urls import domain_of, url_id

HOST_OF_URL = r"regexp_extract(url, '://(\[[^\]]*\]|[^/:?]*)', 1)"
_MOST_HOSTS_SPELLED = 20_000


def provide_owners(db: Database, hosts: Iterable[str], shards: int) -> None:
    """Make the table `owners`: each host with its shard, its domain, and that domain's bit among a page's linkers."""
    hosts = list(hosts)
    domains = [domain_of(host) for host in hosts]
    columns = {
        "host": pa.array(hosts, pa.string()),
        "owner": pa.array([shard_of(host, shards) for host in hosts], pa.int32()),
        "domain": pa.array(domains, pa.string()),
        "domain_bit": pa.array([1 << url_id(domain) % 64 for domain in domains], pa.uint64()),
    }
    db.provide("owners", columns)


def best_source_first(purpose: str, depth: str, hops: str) -> str:
    """The order in which links to one URL give it its place: a seed's redirect, then a sitemap's, then the nearest."""
    return f"({purpose} <> 'page' OR {depth} > 0, {purpose} = 'page', {depth}, {hops})"


def throttled(db: Database, hosts: str, controls: Controls) -> str:
    """`hosts`, with the throttles in `ready_at`. They are not stored there, so that lifting one takes effect."""
    rows = [
        {"host": host, "seconds": control.delay_seconds, "ends": control.until_at}
        for host, control in controls.throttles.items()
    ]
    if not rows:
        return hosts
    types = {"host": pa.string(), "seconds": pa.float64(), "ends": pa.float64()}
    db.provide("throttles", pa.Table.from_pylist(rows, pa.schema(types)))
    held = "if(last_request_at IS NULL, NULL, to_timestamp(least(epoch(last_request_at) + seconds, ends)))"
    return (
        f"(SELECT h.* REPLACE (greatest(ready_at, {held}) AS ready_at) FROM {hosts} h LEFT JOIN throttles USING (host))"
    )


def seed_files(round_: OpenRound) -> list[DataFile]:
    added = (file for output in round_.outputs(Stage.FRONTIER).values() for file in output.files)
    return [*round_.head.files_of(SEEDS), *files_of(SEEDS, added)]


def admission_for(db: Database, seeds: Sequence[DataFile], hosts: Iterable[str]) -> Admission:
    """Good for `hosts`, and reading only the seeds of their domains."""
    settings = db.store.settings
    if settings.scope == "web":
        return Admission(settings, ())
    db.provide_texts("seed_domains", "domain", {domain_of(host) for host in hosts})
    return Admission(
        settings, db.column(f"SELECT url FROM {db.all(SEEDS, seeds)} SEMI JOIN seed_domains USING (domain)")
    )


def purged_hosts(round_: OpenRound) -> set[str]:
    return {control.host for control in round_.asked(Action.PURGE) if control.host}


def among(shards: Collection[int], column: str = "shard") -> str:
    # The range lets DuckDB skip row groups.
    return f"({column} BETWEEN {min(shards)} AND {max(shards)} AND {column} IN ({', '.join(map(str, shards))}))"


def on_hosts(hosts: Collection[str]) -> str:
    """A filter that may let other hosts through too. Spelled out, it lets DuckDB skip row groups."""
    if not 0 < len(hosts) <= _MOST_HOSTS_SPELLED:
        return "true"
    return f"list_contains(string_split({literal(' '.join(hosts))}, ' '), host)"  # quicker to parse than a list


def rows_by_shard(files: Iterable[DataFile], shards: Iterable[int]) -> dict[int, int]:
    counts = dict.fromkeys(shards, 0)
    for file in files:
        if file.shard in counts:
            counts[file.shard] += file.rows
    return counts
