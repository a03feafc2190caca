"""What a commit records about the store as a whole: coverage, freshness, and when work is next due."""

import math
import time
from collections.abc import Sequence
from typing import Any

from roundcrawl.frontier.choosing import paces
from roundcrawl.model.controls import Controls
from roundcrawl.model.history import History
from roundcrawl.policy.recrawl import solve_price
from roundcrawl.render.queue import ready
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, files_of
from roundcrawl.store.schema import COVERAGE, HOSTS, PINGS, RENDERS, URLS
from roundcrawl.store.sql import queries_beside, query

_sql = queries_beside(__file__)
_PRICE_SAMPLE = 1000
_PRICE_EVERY_ROUNDS = 8


def totals(
    db: Database, files: Sequence[DataFile], round_: int, controls: Controls
) -> tuple[list[DataFile], dict[str, Any]]:
    """The round's rows of coverage, and fields for its commit, from one pass over the URLs in `files`."""
    now = time.time()
    urls, hosts, pings = (db.current(table, files_of(table, files)) for table in (URLS, HOSTS, PINGS))
    by_host = db.hold(_sql("urls_by_host", urls=urls, now=now))
    coverage = db.write(COVERAGE, _sql("coverage", by_host=by_host, now=now, round=round_), round_)
    work = query("SELECT host FROM by_host UNION ALL SELECT host FROM pings", by_host=by_host, pings=pings)
    due = db.arrow(_sql("next_due", by_host=by_host, pings=pings, paces=paces(db, hosts, controls, work))).to_pylist()[
        0
    ]
    fields = {name: None if at == math.inf else at for name, at in due.items()}
    if db.settings.renders and ready(db, files_of(RENDERS, files), files, controls, most=1):
        fields["due_at"] = now
    live = db.value("SELECT coalesce(sum(live), 0) FROM by_host", by_host=by_host)
    if live and (round_ < _PRICE_EVERY_ROUNDS or round_ % _PRICE_EVERY_ROUNDS == 0):
        sample = db.rows(
            _sql("histories", urls=urls, hosts=hosts, last_id=min(2**64 * _PRICE_SAMPLE // live, 2**64 - 1))
        )
        pages = [(History(*page), History(*host), importance) for page, host, importance in sample]
        fields["revisit_price"] = solve_price(pages, db.settings.revisit_days)
    return coverage, fields
