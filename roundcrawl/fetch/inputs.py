"""Reads all that a batch needs from the store, before its first request."""

import time
from array import array
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from roundcrawl.fetch.address_slots import address_slots, contacted_at
from roundcrawl.fetch.checkpoints import Checkpoints
from roundcrawl.fetch.host_state import UNSAVED_WAIT_SECONDS, HostState
from roundcrawl.fetch.results import Rows
from roundcrawl.fetch.subdomains import beyond_allowance
from roundcrawl.model.controls import Action
from roundcrawl.model.records import Host, PingState, StoredPing, Url
from roundcrawl.policy import pace
from roundcrawl.policy.addresses import AddressGuard
from roundcrawl.policy.admission import Admission
from roundcrawl.policy.clocks import set_back
from roundcrawl.policy.credentials import Credentials
from roundcrawl.policy.frontier import LEAST_URLS_A_HOST
from roundcrawl.policy.scheduler import AddressSlots
from roundcrawl.store import inbox, parquet
from roundcrawl.store.arrow import to_records
from roundcrawl.store.database import Database, database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import FRONTIER, HOSTS, PINGS, SEEDS, URLS
from roundcrawl.store.seeds import admission_for, private_seeds, seeded_hosts, seeds_so_far
from roundcrawl.web.urls import host_of, port_of


@dataclass(frozen=True)
class BatchInputs:
    """All that a batch reads from the store before its first request."""

    shards: Sequence[int]
    hosts: list[HostState]
    admission: Admission
    guard: AddressGuard
    local_seeds: list[str]  # which the guard lets through
    credentials: Credentials
    slots: AddressSlots
    contacted_at: dict[str, float]  # by address, in earlier rounds
    known_ids: "array[int]"
    pinged: dict[str, Url]
    seeded: set[str]  # hosts, in the domains of the batch
    excluded: list[Url]  # on hosts that their domain has no allowance for
    more_is_due: bool  # than the batch was given


def read_inputs(round_: OpenRound, shards: Sequence[int], checkpoints: Checkpoints) -> BatchInputs | None:
    """Read the inputs of the batch of `shards`, or return None if there is nothing to fetch."""
    store, head = round_.store, round_.head
    frontier = parquet.read(store, FRONTIER, round_.written(Stage.FRONTIER, shards))
    if not round_.plan.fetching or not (frontier.num_rows or checkpoints.pings or round_.committed(shards).has(PINGS)):
        return None
    urls = to_records(Url, frontier)
    partly_chosen = {url.host for url, whole in zip(urls, frontier["is_whole"].to_pylist(), strict=True) if not whole}
    with database(store) as db:
        pings = _due_pings(db, round_, shards, checkpoints)
        names = dict.fromkeys([*(url.host for url in urls), *(ping.host for ping in pings)])
        records = _stored_hosts(db, round_, names)
        left_out = beyond_allowance(db, head, urls, records, time.time())
        urls = [url for url in urls if url.host not in left_out.hosts]
        is_full = len(names) >= store.settings.batch_urls / LEAST_URLS_A_HOST
        names = dict.fromkeys([*(url.host for url in urls), *(ping.host for ping in pings)])
        hosts = {name: _host_state(round_, checkpoints, records.get(name) or Host(host=name)) for name in names}
        for host in hosts.values():
            host.is_partly_chosen = host.name in partly_chosen
            host.follows_links = not host.is_partly_chosen
        for url in urls:
            hosts[url.host].seen.add(url.url)
            if url.url_id not in checkpoints.urls:
                hosts[url.host].queue.push(url)
        for ping in pings:
            hosts[ping.host].pings.append(ping)

        seeds = seeds_so_far(round_, shards)
        opened = db.column("SELECT url FROM seeds WHERE opens", seeds=db.current(SEEDS, seeds))
        return BatchInputs(
            shards=shards,
            hosts=list(hosts.values()),
            admission=admission_for(db, seeds, names),
            guard=AddressGuard(store.settings.allow_networks, [(host_of(url), port_of(url)) for url in opened]),
            local_seeds=opened,
            credentials=Credentials(store.settings, private_seeds(db, seeds_so_far(round_, round_.shards))),
            slots=address_slots(round_, shards),
            contacted_at=contacted_at(db, round_),
            known_ids=_known_ids(db, round_, shards, [name for name in names if name not in partly_chosen]),
            pinged=pinged_urls(db, round_, shards, pings),
            seeded=seeded_hosts(db, seeds, names),
            excluded=left_out.excluded,
            more_is_due=is_full or left_out.some_wait,
        )


def read_hosts(round_: OpenRound, checkpoints: Checkpoints, names: Collection[str]) -> list[HostState]:
    """Read the state of hosts that belong to the batch's shards but have nothing due themselves."""
    if not names:
        return []
    with database(round_.store) as db:
        stored = _stored_hosts(db, round_, names)
    return [_host_state(round_, checkpoints, stored.get(name) or Host(host=name)) for name in names]


def read_unchosen_host(round_: OpenRound, checkpoints: Checkpoints, name: str) -> HostState:
    """Read a host that the running batch turns out to need. A slow one is checkpointed, for `hosts_of_a_crash`."""
    [host] = read_hosts(round_, checkpoints, [name])
    if pace.delay(host.record, host.limits) > UNSAVED_WAIT_SECONDS:
        checkpoints.save(Rows(hosts={name: host.saved}))
    return host


def hosts_of_a_crash(round_: OpenRound, checkpoints: Checkpoints) -> set[str]:
    """Return the hosts that a crashed batch may have been contacting, though none of their URLs was chosen."""
    if not checkpoints.crashed:
        return set()
    keys = [key for key in inbox.waiting(round_.store, round_.head) if inbox.action_of(key) is Action.PING]
    pinged = (item.host for key in keys if (item := inbox.find(round_.store, key)) and item.host)
    return {name for name in (*checkpoints.hosts, *pinged) if round_.shard_of(name) in checkpoints.crashed}


def _stored_hosts(db: Database, round_: OpenRound, names: Collection[str]) -> dict[str, Host]:
    rows = db.current(HOSTS, round_.committed(set(map(round_.shard_of, names))), only=db.texts("host", names))
    return {record.host: record for record in db.records(Host, rows)}


def _host_state(round_: OpenRound, checkpoints: Checkpoints, stored: Host) -> HostState:
    saved = checkpoints.hosts.get(stored.host)
    record = set_back(saved or stored.replace(asked_addresses=(), robots_changed=False), time.time())
    if round_.shard_of(record.host) in checkpoints.crashed:
        # Its last request may have been under way a moment ago.
        now = time.time()
        record = record.replace(
            last_request_at=now, held_until_at=max(record.held_until_at or 0, now + UNSAVED_WAIT_SECONDS)
        )
    return HostState(record, round_.store.settings)


def _due_pings(db: Database, round_: OpenRound, shards: Sequence[int], checkpoints: Checkpoints) -> list[StoredPing]:
    committed, pending = round_.committed(shards), "FROM pings WHERE state = 'pending'"
    stored = db.records(StoredPing, pending, pings=db.current(PINGS, committed)) if committed.has(PINGS) else []
    pings = {ping.ping_id: ping for ping in stored} | checkpoints.pings
    purged, now = round_.purged_hosts, time.time()
    return [
        ping
        for _, ping in sorted(pings.items())
        if ping.state == PingState.PENDING and (ping.next_due_at or 0) <= now and ping.host not in purged
    ]


def _known_ids(db: Database, round_: OpenRound, shards: Sequence[int], hosts: Sequence[str]) -> "array[int]":
    urls = db.current(URLS, round_.as_of(Stage.FRONTIER, shards), only=db.texts("host", hosts), by="host")
    ids = db.arrow("SELECT url_id FROM urls ORDER BY url_id", urls=urls)
    return array("Q", ids["url_id"].to_numpy().tobytes())


def pinged_urls(db: Database, round_: OpenRound, shards: Sequence[int], pings: Sequence[StoredPing]) -> dict[str, Url]:
    """Return the known URLs among those that `pings` name."""
    if not pings:
        return {}
    named = db.url_ids(url for ping in pings for url in ping.urls)
    return {url.url: url for url in db.records(Url, db.current(URLS, round_.as_of(Stage.FRONTIER, shards), only=named))}
