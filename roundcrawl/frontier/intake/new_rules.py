"""Applies a change of settings to the known URLs."""

from collections.abc import Collection

from roundcrawl.frontier.url_edits import UrlEdits
from roundcrawl.model.reasons import UNREACHABLE, Reason
from roundcrawl.model.renders import RENDERED_MARK
from roundcrawl.policy.recrawl import MIN_DAYS
from roundcrawl.policy.rule_changes import BY_SITE, RuleChange, rule_change
from roundcrawl.settings.rules import Rules
from roundcrawl.store.database import Database
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import PAGES, URLS
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import Relation, queries_beside, query
from roundcrawl.web.uses import AI_USES

_sql = queries_beside(__file__)


def apply_new_rules(db: Database, round_: OpenRound, shards: Collection[int], edits: UrlEdits) -> None:
    """If the settings have changed, judge the known URLs again, retry those it may help, and bring visits forward."""
    head, plan = round_.head, round_.plan
    if not round_.committed(shards).has(URLS):  # all that it knows has just been judged, and never been visited
        return
    if head.brings_new_rules:
        change = rule_change(head.rules, plan.rules)
        hosts = changed_hosts(db, edits.rows(), change)
        edits.put(_sql("retried", urls=to_retry(edits.rows(), change, hosts), now=edits.now, unreachable=UNREACHABLE))
        everywhere = change.is_general or head.has_stale_verdicts
        edits.put_judged(edits.rows(None if everywhere else hosts, by="host"), only_if_changed=True)
    if plan.rules and plan.rules != head.rules and head.round >= 0:
        _shorten_intervals(db, edits, head.rules, plan.rules)
        _render_again(db, round_.committed(shards), edits, head.rules, plan.rules)
        if AI_USES.intersection(plan.rules.use) and not (head.rules and AI_USES.intersection(head.rules.use)):
            edits.put(_sql("one_page_an_origin", urls=edits.rows(), now=edits.now))
        if not (head.rules and head.rules.refuses_shells):
            edits.put(_sql("stored_shells", urls=edits.rows(), pages=db.all(PAGES, round_.committed(shards))))


def changed_hosts(db: Database, urls: Relation, change: RuleChange) -> Relation:
    """Return the hosts among `urls` whose `[[site]]` rules the change affects."""
    hosts = db.column("SELECT DISTINCT host FROM urls", urls=urls) if change.sites else []
    return db.texts("host", change.hosts_among(hosts))


def to_retry(urls: Relation, change: RuleChange, hosts: Relation) -> Relation:
    """Return the URLs that failed or were left out for a reason that the change may have removed."""
    return query(
        "FROM urls WHERE reason IN $anywhere::VARCHAR[] OR (reason IN $by_site AND host IN (FROM hosts))",
        urls=urls,
        hosts=hosts,
        anywhere=change.reasons,
        by_site=BY_SITE,
    )


def _render_again(db: Database, committed: Snapshot, edits: UrlEdits, old: Rules | None, new: Rules) -> None:
    changed = frozenset(pattern for pattern, _ in (old.rendering if old else {}).items() ^ new.rendering.items())
    if not changed or not db.settings.renders:
        return
    named = db.column("SELECT DISTINCT host FROM urls", urls=edits.rows())
    modes = {host: db.settings.render_mode(host) for host in RuleChange(frozenset(), changed).hosts_among(named)}
    urls = edits.rows(db.texts("host", (host for host in modes if modes[host] != "never")), by="host")
    always = db.texts("host", (host for host in modes if modes[host] == "always"))
    options = {"now": edits.now, "reasons": (Reason.RENDER_FAILED, Reason.EMPTY, Reason.SHELL), "mark": RENDERED_MARK}
    edits.put(_sql("to_render", urls=urls, pages=db.all(PAGES, committed), always=always, **options))


def _shorten_intervals(db: Database, edits: UrlEdits, old: Rules | None, new: Rules) -> None:
    """A longer interval needs nothing here: it starts with each URL's next visit."""
    if old is None or new.sitemap_seconds < old.sitemap_seconds:
        edits.put(_sql("sitemaps_sooner", urls=edits.rows(), seconds=new.sitemap_seconds))
    if old and new.revisit_days < old.revisit_days:
        hosts = db.column("SELECT DISTINCT host FROM urls", urls=edits.rows())
        fixed = db.texts("host", (host for host in hosts if db.settings.for_host(host).revisit_hours))
        share = new.revisit_days / old.revisit_days
        edits.put(_sql("revisits_sooner", urls=edits.rows(), fixed_hosts=fixed, share=share, least_days=MIN_DAYS))
