"""Finds breaches of politeness in recorded fetches. It shares no code with the scheduler that it judges."""

import math

from roundcrawl.store.database import Database
from roundcrawl.store.sql import Relation, queries_beside

_sql = queries_beside(__file__)
_CLOCK_SECONDS = 0.005  # two processes may disagree on the time by this much
_ORIGINS_AT_ONCE = 100


def pace_breaches(db: Database, fetches: Relation, round_: int) -> list[str]:
    """Name each host and address that a request of `round_` reached too soon. `fetches` has earlier rounds too."""
    of_hosts = [
        f"{host}: {count} {what}"
        for host, early, crowded in db.rows(_sql("host_breaches", fetches=fetches, round=round_, slack=_CLOCK_SECONDS))
        for count, what in ((early, "sooner than its delay allows"), (crowded, "beyond its connections"))
        if count
    ]
    # At most one request starts in a slot of 1 / rate seconds, so n - 1 whole slots lie between it and the nth before.
    rate = db.settings.ip_requests_per_second
    back = max(2, math.ceil(min(rate, 1e9)))
    crowded = _sql(
        "address_breaches", fetches=fetches, round=round_, back=back, least=(back - 1) / rate - _CLOCK_SECONDS
    )
    return of_hosts + [f"address {address}: {count} beyond {rate:g} a second" for address, count in db.rows(crowded)]


def robots_breaches(db: Database, fetches: Relation, hosts: Relation) -> list[str]:
    """Name each host that was asked for what its robots.txt forbids. `fetches` and `hosts` are those of one round."""
    from roundcrawl.rounds.robots_judge import forbidden_urls  # so that only a check loads Protego

    return [
        f"{row['host']}: {len(forbidden)} forbidden by its robots.txt, such as {forbidden[0]}"
        for batch in db.batches(_sql("requests_and_rules", fetches=fetches, hosts=hosts), _ORIGINS_AT_ONCE)
        for row in batch.to_pylist()
        if (forbidden := forbidden_urls(row["rules"], row["urls"]))
    ]
