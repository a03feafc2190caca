"""Finds breaches of politeness in recorded fetches. It shares no code with the scheduler that it judges."""

import math

from roundcrawl.store.database import Database
from roundcrawl.store.sql import Relation, queries_beside

_sql = queries_beside(__file__)
_CLOCK_SECONDS = 0.005  # two processes may disagree on the time by this much


def breaches(db: Database, fetches: Relation, round_: int) -> list[str]:
    """A line for each host and address that a request of `round_` reached too soon. `fetches` has earlier ones too."""
    of_hosts = [
        f"{host}: {count} {what}"
        for host, early, crowded in db.rows(_sql("host_breaches", fetches=fetches, round=round_, slack=_CLOCK_SECONDS))
        for count, what in ((early, "sooner than its delay allows"), (crowded, "beyond its connections"))
        if count
    ]
    # A slot of 1 / rate sees one start at most, so a start and the nth before it have n - 1 whole slots between.
    rate = db.settings.ip_requests_per_second
    back = max(2, math.ceil(min(rate, 1e9)))
    crowded = _sql(
        "address_breaches", fetches=fetches, round=round_, back=back, least=(back - 1) / rate - _CLOCK_SECONDS
    )
    return of_hosts + [f"address {address}: {count} beyond {rate:g} a second" for address, count in db.rows(crowded)]
