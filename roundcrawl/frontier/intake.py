"""Applies what a round took from the inbox, and any change of settings, to the known URLs."""

from collections.abc import Collection

from roundcrawl.frontier.url_edits import READMITTED_STATE, UrlEdits
from roundcrawl.model.controls import Action
from roundcrawl.model.reasons import BY_RULE, BY_SETTING, UNREACHABLE
from roundcrawl.model.records import StoredPing
from roundcrawl.policy.addresses import is_local_host
from roundcrawl.policy.sharding import shard_of
from roundcrawl.store import inbox, parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.database import Database
from roundcrawl.store.lookups import HOST_OF_URL, among, provide_owners, purged_hosts
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import HOSTS, PINGS, SEEDS
from roundcrawl.store.sql import listed
from roundcrawl.web.urls import host_of

_SITEMAP_LIKE = r"(?i)://[^/]+/[^?]*\.(xml|xml\.gz|rss|atom)(\?|$)"


def take_in(db: Database, round_: OpenRound, shards: Collection[int], edits: UrlEdits) -> list[DataFile]:
    """Return the files of new seeds and pings."""
    seeds = _add_seeds(db, round_, shards, edits)
    if round_.plan.rules_digest not in (None, round_.head.rules_digest):
        _apply_new_settings(edits)
    _recrawl(db, round_, shards, edits)
    _purge(db, round_, edits)
    return [*seeds, *_add_pings(round_, shards)]


def _provide_urls(db: Database, name: str, urls: Collection[str], round_: OpenRound, shards: Collection[int]) -> None:
    provide_owners(db, {host_of(url) for url in urls}, round_.head.shards)
    db.provide_texts(name, "url", urls)
    db.create_table(
        name,
        f"""SELECT md5_number_lower(url) AS url_id, url, host, domain, owner AS shard
            FROM (SELECT url, {HOST_OF_URL} AS host FROM {name}) JOIN owners USING (host)
            WHERE {among(shards, "owner")}""",
    )


def _add_seeds(db: Database, round_: OpenRound, shards: Collection[int], edits: UrlEdits) -> list[DataFile]:
    urls = {url for control in round_.asked(Action.SEED) for url in control.urls}
    if not urls:
        return []
    _provide_urls(db, "typed", urls, round_, shards)
    db.provide_texts("local_hosts", "host", filter(is_local_host, db.column("SELECT DISTINCT host FROM typed")))
    stored = db.current(SEEDS, round_.head.files_of(SEEDS, shards))
    db.create_table(
        "new_seeds",
        f"""SELECT t.* FROM (SELECT *, host IN (FROM local_hosts) AS opens FROM typed) t
            LEFT JOIN {stored} s USING (url) WHERE s.url IS NULL OR t.opens > s.opens""",
    )
    files = db.write(SEEDS, f"SELECT *, {round_.number} AS round FROM new_seeds ORDER BY domain", round_.number)
    edits.seeds += files
    edits.widen_scope(db.column("SELECT DISTINCT host FROM new_seeds"))

    edits.relink("SELECT url_id, 0 AS depth FROM typed")
    db.create_table("known_seeds", f"FROM {edits.rows('url_id IN (SELECT url_id FROM typed)')}")
    purpose = f"if(regexp_matches(url, '{_SITEMAP_LIKE}'), 'sitemap', 'page')"
    # On a parked host only hinted URLs are tried, and this one may have the scheme or port that works.
    parked = f"SELECT host FROM {db.current(HOSTS, round_.head.files_of(HOSTS, shards))} WHERE parked_until_at NOT NULL"
    hint = f"if(host IN ({parked}), 'operator', NULL)"
    edits.put_judged(edits.new_rows("FROM typed ANTI JOIN known_seeds USING (url_id)", purpose=purpose, hint=hint))
    # Seeding a page again does not fetch it again, unless no request for it has reached the server.
    edits.put_judged(
        f"""SELECT * EXCLUDE (again) REPLACE (
                0 AS depth, 0 AS hops, NULL::VARCHAR AS discovered_from, if(again, 'operator', hint) AS hint,
                if(again, {edits.now}, next_due_at) AS next_due_at)
            FROM (SELECT *, coalesce(reason IN {listed([*UNREACHABLE, "trap"])}, false) AS again FROM known_seeds)
            WHERE again OR depth > 0"""
    )
    return files


def _apply_new_settings(edits: UrlEdits) -> None:
    edits.put(
        f"""SELECT * REPLACE (
                {READMITTED_STATE} AS state, {edits.now} AS next_due_at, NULL AS reason, NULL AS detail,
                if(reason IN {listed(UNREACHABLE)}, 'operator', hint) AS hint)
            FROM {edits.rows()} WHERE reason IN {listed([*BY_SETTING, *UNREACHABLE])}"""
    )
    edits.put_judged(f"FROM {edits.rows()}", only_if_changed=True)


def _recrawl(db: Database, round_: OpenRound, shards: Collection[int], edits: UrlEdits) -> None:
    controls = round_.asked(Action.RECRAWL)
    if not controls:
        return
    _provide_urls(db, "named", {url for control in controls for url in control.urls}, round_, shards)
    db.provide_texts("named_hosts", "host", {control.host for control in controls if control.host})
    everything = any(not control.host and not control.urls for control in controls)
    is_named = "url_id IN (SELECT url_id FROM named)"
    edits.put_judged(edits.new_rows(f"FROM named ANTI JOIN {edits.rows(is_named)} USING (url_id)", depth="1"))
    edits.put(
        f"""SELECT * REPLACE ('operator' AS hint, {edits.now} AS next_due_at, 0 AS attempts)
            FROM {edits.rows(f"({everything} OR host IN (FROM named_hosts) OR {is_named})")}
            WHERE coalesce(reason, '') NOT IN {listed(BY_RULE)}
                AND ({is_named} OR (last_fetched_at IS NOT NULL AND state <> 'excluded')
                    OR reason IN {listed([*UNREACHABLE, "robots"])})"""
    )


def _purge(db: Database, round_: OpenRound, edits: UrlEdits) -> None:
    if hosts := purged_hosts(round_):
        db.provide_texts("purged", "host", hosts)
        edits.put(
            f"""SELECT * REPLACE (
                    'queued' AS state, 'purged' AS reason, NULL AS detail, NULL AS hint, {edits.now} AS next_due_at,
                    NULL AS content_hash, NULL AS answer_hash, NULL AS etag, NULL AS last_modified,
                    NULL AS last_checked_at)
                FROM {edits.rows("host IN (FROM purged)")} WHERE last_fetched_at IS NOT NULL"""
        )


def _add_pings(round_: OpenRound, shards: Collection[int]) -> list[DataFile]:
    def shard(ping: StoredPing) -> int:
        return shard_of(ping.host, round_.head.shards)

    pings = [
        StoredPing(key, ping.host, ping.key, ping.key_url, ping.urls, ping.created_at, next_due_at=ping.created_at)
        for key in round_.plan.inbox
        if inbox.action_of(key) is Action.PING and (ping := round_.taken[key]).host and ping.key and ping.key_url
    ]
    rows = to_arrow(PINGS, [ping for ping in pings if shard(ping) in shards], shard=shard, round=round_.number)
    return parquet.write(round_.store, PINGS, rows, round_.number)
