"""Which pages wait to be rendered, and which of them have all that they can expect to get."""

import time
from collections.abc import Sequence

import pyarrow as pa

from roundcrawl.extract.html import HtmlExtractor
from roundcrawl.model.controls import Controls
from roundcrawl.model.renders import LONGEST_WAIT_SECONDS, PATIENCE_SECONDS, Render, RenderState
from roundcrawl.policy.sharding import shard_of
from roundcrawl.store.arrow import to_records
from roundcrawl.store.database import Database
from roundcrawl.store.lookups import purged_hosts
from roundcrawl.store.manifests import DataFile, Stage, files_of
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, HOSTS, PAGES, RENDERS, URLS
from roundcrawl.store.sql import listed

_IS_HTML = f"mime_type IN {listed(HtmlExtractor.mime_types)}"


def newly_queued(db: Database, round_: OpenRound, shards: Sequence[int]) -> list[Render]:
    """A render for each page of the batch that calls for one, and the end of those that no longer do."""
    head, settings = round_.head, db.store.settings
    db.create_table(
        "visited",
        f"""SELECT url_id, url, host, depth, last_checked_at AS queued_at
            FROM {db.all(URLS, round_.files(Stage.FETCH, URLS, shards))}
            WHERE state = 'fetched' AND content_hash IS NOT NULL
                AND epoch(last_checked_at) >= {round_.plan.opened_at}""",
    )
    earlier = f"(FROM {db.current(RENDERS, head.files_of(RENDERS, shards))} WHERE state <> 'dropped')"
    parsed = db.all(PAGES, round_.files(Stage.FETCH, PAGES, shards))
    # A page with no new row is as it was. One that cannot be rendered falls back to its own text, if it has any.
    query = f"""
        SELECT v.* REPLACE (epoch(v.queued_at) AS queued_at), coalesce({_IS_HTML}, true), coalesce(is_shell, true),
            coalesce(was_rendered AND (r.state <> 'failed' OR coalesce(is_shell, true)), false), r.url_id IS NOT NULL
        FROM visited v LEFT JOIN {parsed} p USING (url_id) LEFT JOIN {earlier} r USING (url_id)
        WHERE p.url_id IS NOT NULL OR r.url_id IS NOT NULL"""
    rows = db.rows(query)
    if round_.plan.rules_digest not in (None, head.rules_digest):  # rendering may just have been turned on
        stored = f"""SELECT url_id, page_round AS round FROM {db.current(CATALOG, head.files_of(CATALOG))}
                     WHERE standing <> 'removed'"""
        rows += db.rows(
            f"""SELECT url_id, url, host, depth, epoch(fetched_at), true, is_shell, false, false
                FROM {db.all(PAGES, head.files_of(PAGES))} SEMI JOIN ({stored}) USING (url_id, round)
                ANTI JOIN {earlier} USING (url_id) ANTI JOIN visited USING (url_id) WHERE {_IS_HTML}"""
        )
    renders, purged = [], purged_hosts(round_)
    for url_id, url, host, depth, queued_at, is_html, is_shell, was_rendered, is_known in rows:
        mode = settings.render_mode(host)
        is_wanted = is_html and host not in purged and (mode == "always" or (mode == "auto" and is_shell))
        if (is_wanted or is_known) and shard_of(host, head.shards) in shards:
            render = Render(url_id, url, host, depth, queued_at, was_rendered)
            renders.append(render if is_wanted else render.ended(RenderState.DROPPED))
    return renders


def ready(
    db: Database, renders: Sequence[DataFile], state: Sequence[DataFile], controls: Controls, most: int
) -> list[Render]:
    """The waiting renders, oldest first, that expect no more resources. `state` has the files of URLs and hosts."""
    now = time.time()
    if not db.create_table("waiting", f"FROM {db.current(RENDERS, renders)} WHERE state = 'waiting'"):
        return []
    db.create_table("needed", "SELECT url_id AS needed_by, md5_number_lower(unnest(needs)) AS url_id FROM waiting")
    blocked = [host for host in controls.blocks if host and controls.blocked_until(host) > now + PATIENCE_SECONDS]
    db.provide("blocked", {"host": pa.array(blocked, pa.string())})
    urls = db.current(URLS, files_of(URLS, state), "url_id IN (SELECT url_id FROM needed)")
    expected = f"""
        SELECT url_id FROM {urls} LEFT JOIN {db.current(HOSTS, files_of(HOSTS, state))} USING (host)
        ANTI JOIN blocked USING (host)
        WHERE next_due_at IS NOT NULL AND (state = 'queued' OR epoch(next_due_at) <= {now})
            AND epoch(greatest(next_due_at, ready_at, parked_until_at)) <= {now + PATIENCE_SECONDS}"""
    return to_records(
        Render,
        db.arrow(
            f"""FROM waiting
                WHERE url_id NOT IN (SELECT needed_by FROM needed SEMI JOIN ({expected}) USING (url_id))
                    OR epoch(asked_at) < {now - LONGEST_WAIT_SECONDS}
                ORDER BY queued_at, url LIMIT {most}"""
        ),
    )
