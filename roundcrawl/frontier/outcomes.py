"""Applies what a round has learned of the known URLs: their visits, new parses, and new robots rules."""

from collections.abc import Sequence

from roundcrawl.frontier.url_edits import UrlEdits
from roundcrawl.policy.uses import UseRules
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import HOSTS, PAGES, URLS
from roundcrawl.store.sql import Relation, queries_beside, query
from roundcrawl.web.robots.rules import Robots
from roundcrawl.web.urls import origin_of

_sql = queries_beside(__file__)


def take_outcomes(db: Database, round_: OpenRound, shards: Sequence[int], edits: UrlEdits) -> None:
    """Put into `edits` what the round's earlier stages have learned of the known URLs."""
    for stage in (Stage.FRONTIER, Stage.FETCH, Stage.LINKS):
        if (written := round_.written(stage, shards)).has(URLS):
            edits.put(db.all(URLS, written))
    if any(output.counts["reparsed"] for output in round_.outputs(Stage.LINKS, shards).values()):
        pages = db.all(PAGES, round_.written(Stage.LINKS, shards))
        edits.put(_sql("reparsed", urls=edits.rows(pages), pages=pages))
    _follow_new_robots_rules(db, edits, db.all(HOSTS, round_.written(Stage.FETCH, shards)))


def _follow_new_robots_rules(db: Database, edits: UrlEdits, hosts: Relation) -> None:
    """Pages that are now forbidden, or no longer, fall due at once. The gate then decides, without a request."""
    changed = db.materialize(
        "SELECT host, unnest(origins, recursive := true) FROM hosts WHERE robots_changed", hosts=hosts
    )
    if not changed.count:
        return
    known = db.rows("SELECT origin, rules FROM changed WHERE rules IS NOT NULL", changed=changed)
    robots = {origin: Robots(rules) for origin, rules in known}
    ruled = db.materialize(
        "FROM urls WHERE content_hash IS NOT NULL OR reason IN ('robots', 'use')", urls=edits.rows(changed, "host")
    )
    flipped = [
        url
        for url, was_forbidden in db.rows("SELECT url, reason IS NOT DISTINCT FROM 'robots' FROM urls", urls=ruled)
        if (rules := robots.get(origin_of(url))) and bool(rules.forbidding_rule(url)) != was_forbidden
    ]
    refused = db.column("SELECT url FROM urls WHERE reason = 'use' AND state = 'excluded'", urls=ruled)
    uses = UseRules(dict(known).get)
    flipped += [url for url in refused if not uses.refusal(url, db.settings.use)]
    due = "SELECT * REPLACE ($now AS next_due_at) FROM urls SEMI JOIN flipped USING (url)"
    edits.put(query(due, urls=ruled, flipped=db.texts("url", flipped), now=edits.now))
