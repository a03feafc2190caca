"""Which pages wait to be rendered, and which of them have all that they can expect to get."""

import time
from collections.abc import Sequence

from roundcrawl.extract.html import HtmlExtractor
from roundcrawl.model.controls import Controls
from roundcrawl.model.renders import LONGEST_WAIT_SECONDS, PATIENCE_SECONDS, Render, RenderState
from roundcrawl.store.arrow import to_records
from roundcrawl.store.candidates import Candidates
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.owners import controlled_hosts
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, HOSTS, PAGES, RENDERS, URLS
from roundcrawl.store.snapshot import Source
from roundcrawl.store.sql import queries_beside, query

_sql = queries_beside(__file__)
_HTML = HtmlExtractor.mime_types


def newly_queued(db: Database, round_: OpenRound, shards: Sequence[int]) -> list[Render]:
    """Return a render for each page of the batch that calls for one, and a dropped one for each that no longer does."""
    committed, settings = round_.committed(shards), db.settings
    batch = round_.written(Stage.FETCH, shards)
    urls, pages = db.all(URLS, batch), Candidates(round_, batch).rows(db, PAGES)
    visited = db.materialize(_sql("visited", urls=urls, since=round_.plan.opened_at))
    earlier = query("FROM renders WHERE state <> 'dropped'", renders=db.current(RENDERS, committed))
    rows = db.rows(_sql("batch_pages", visited=visited, pages=pages, renders=earlier, html=_HTML))
    if round_.head.brings_new_rules:  # rendering may just have been turned on
        catalog = db.current(CATALOG, committed)
        pages = db.all(PAGES, committed)
        rows += db.rows(
            _sql("stored_pages", catalog=catalog, pages=pages, renders=earlier, visited=visited, html=_HTML)
        )
    renders, purged = [], round_.purged_hosts
    for url_id, url, host, depth, queued_at, is_html, is_shell, was_rendered, is_known in rows:
        mode = settings.render_mode(host)
        is_wanted = is_html and host not in purged and (mode == "always" or (mode == "auto" and is_shell))
        if (is_wanted or is_known) and round_.shard_of(host) in shards:
            render = Render(url_id, url, host, depth, queued_at, was_rendered)
            renders.append(render if is_wanted else render.ended(RenderState.DROPPED))
    return renders


def ready(db: Database, renders: Source, state: Source, controls: Controls, most: int) -> list[Render]:
    """Return the waiting renders, oldest first, that expect no more resources. `state` has the URLs and hosts."""
    now = time.time()
    waiting = db.materialize("FROM renders WHERE state = 'waiting'", renders=db.current(RENDERS, renders))
    if not waiting.count:
        return []
    needs = db.materialize(
        """SELECT needed_by, md5_number_lower(url) AS url_id, host_of(url) AS host
           FROM (SELECT url_id AS needed_by, unnest(needs) AS url FROM waiting)""",
        waiting=waiting,
    )
    urls, hosts = db.current(URLS, state, only=needs), db.current(HOSTS, state)
    soon = now + PATIENCE_SECONDS
    blocked = [host for host in controlled_hosts(db, controls, urls) if controls.blocked_until(host) > soon]
    expected = _sql("expected", urls=urls, hosts=hosts, blocked=db.texts("host", blocked), now=now, soon=soon)
    found = _sql("ready", waiting=waiting, needs=needs, expected=expected, since=now - LONGEST_WAIT_SECONDS, most=most)
    return to_records(Render, db.arrow(found))
