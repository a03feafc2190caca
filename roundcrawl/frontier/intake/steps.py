"""Applies what a round took from the inbox, and any change of settings, to the known URLs."""

from collections.abc import Collection

from roundcrawl.frontier.addressing import addressed_to
from roundcrawl.frontier.intake.access import apply_new_access
from roundcrawl.frontier.intake.new_rules import apply_new_rules
from roundcrawl.frontier.intake.pruning import prune
from roundcrawl.frontier.intake.seeding import add_seeds
from roundcrawl.frontier.intake.unseeding import unseed
from roundcrawl.frontier.url_edits import UrlEdits, without_pages
from roundcrawl.model.controls import Action
from roundcrawl.model.reasons import BY_RULE, UNREACHABLE
from roundcrawl.store import inbox
from roundcrawl.store.candidates import write_rows
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import HOSTS, PINGS
from roundcrawl.store.sql import queries_beside, query
from roundcrawl.web.urls import twin_url

_sql = queries_beside(__file__)


def take_in(db: Database, round_: OpenRound, shards: Collection[int], edits: UrlEdits) -> list[DataFile]:
    """Apply the round's seeds, controls and settings to `edits`. Return the files of new seeds and pings."""
    seeds = [*unseed(db, round_, shards, edits), *add_seeds(db, round_, shards, edits)]
    apply_new_rules(db, round_, shards, edits)
    if round_.plan.fetching:
        apply_new_access(db, db.current(HOSTS, round_.committed(shards)), edits)
    prune(db, round_, shards, edits)
    _recrawl(db, round_, shards, edits)
    if round_.purged_hosts:
        purged = edits.rows(db.texts("host", round_.purged_hosts), by="host")
        edits.put(_sql("purged", urls=without_pages(purged), now=edits.now))
    return [*seeds, *_add_pings(db, round_, shards)]


def _recrawl(db: Database, round_: OpenRound, shards: Collection[int], edits: UrlEdits) -> None:
    controls = round_.controls(Action.RECRAWL)
    if not controls:
        return
    urls = {url for control in controls for url in control.urls}
    named = addressed_to(db, db.texts("url", urls), shards, round_.sharding)
    new = query("SELECT *, 1 AS depth FROM named ANTI JOIN known USING (url_id)", named=named, known=edits.rows(named))
    edits.put_judged(edits.new_rows(new))

    hosts = db.texts("host", round_.hosts_named(Action.RECRAWL))
    everything = any(not control.host and not control.urls for control in controls)
    options = {"now": edits.now, "by_rule": BY_RULE, "unreachable": UNREACHABLE}
    with_twins = addressed_to(db, db.texts("url", {*urls, *map(twin_url, urls)}), shards, round_.sharding)
    edits.put(_sql("recrawled", urls=edits.rows(with_twins), are_named=True, **options))
    if everything or hosts.count:
        edits.put(_sql("recrawled", urls=edits.rows(None if everything else hosts, "host"), are_named=False, **options))


def _add_pings(db: Database, round_: OpenRound, shards: Collection[int]) -> list[DataFile]:
    """Write the round's pings, except those that a running batch has already taken in."""
    if not (keys := round_.inbox_keys(Action.PING)):
        return []
    known = db.all(PINGS, round_.committed(shards))
    new = db.column("FROM posted ANTI JOIN known USING (ping_id)", posted=db.texts("ping_id", keys), known=known)
    posted = (inbox.as_ping(key, inbox.read(round_.store, key)) for key in new)
    return write_rows(round_, PINGS, [ping for ping in posted if ping and round_.shard_of(ping.host) in shards])
