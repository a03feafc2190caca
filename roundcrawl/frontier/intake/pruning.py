"""Takes away the pages that `prune` asks for. The catalog then removes their documents."""

from collections.abc import Collection

from roundcrawl.frontier.url_edits import UrlEdits, without_pages
from roundcrawl.model.controls import Action
from roundcrawl.model.reasons import BY_RULE
from roundcrawl.settings.rules import Rules
from roundcrawl.store.database import Database
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG
from roundcrawl.store.sql import queries_beside

_sql = queries_beside(__file__)


def prune(db: Database, round_: OpenRound, shards: Collection[int], edits: UrlEdits) -> None:
    """Take away the pages outside the rules, but only under the rules for which the operator saw the count."""
    asked_under = {control.admission_digest for control in round_.controls(Action.PRUNE)}
    if not asked_under or Rules.of(db.settings).admission not in asked_under:
        return
    edits.put_judged(edits.rows(), only_if_changed=True)
    catalog = db.current(CATALOG, round_.committed(shards))
    edits.put(without_pages(_sql("pages_outside", urls=edits.rows(), catalog=catalog, by_rule=BY_RULE)))
