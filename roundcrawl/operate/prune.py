"""Removes the documents that the scope and the sites' rules now leave out."""

from roundcrawl.errors import CrawlError
from roundcrawl.model.reasons import OUT_OF_SCOPE
from roundcrawl.operate.controls import Operator
from roundcrawl.operate.recorded_settings import save_settings
from roundcrawl.operate.verdicts import UrlCount, verdicts_on
from roundcrawl.query.connection import querying
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings.rules import Rules
from roundcrawl.store import leases
from roundcrawl.store.store import Store

_OTHER_RULES = "a crawl with another scope or other [[site]] rules is running on this store: stop it, or restart it"


def documents_outside(store: Store) -> UrlCount:
    """Count the documents that `prune` would remove."""
    with verdicts_on(store) as verdicts:
        return verdicts.documents_outside()


def prune(runner: Runner, operator: Operator) -> int:
    """Remove them, and return how many. The settings are recorded, or the next crawl would fetch them again."""
    store = runner.store
    head, ours = store.head(), Rules.of(store.settings).admission
    theirs = (head.plan and head.plan.rules) or head.rules
    if theirs and theirs.admission != ours and store.blobs.is_leased(leases.CRAWL):
        raise CrawlError(f"{_OTHER_RULES} with these settings, and then prune")
    save_settings(store)
    runner.settle(operator.prune())
    with querying(store) as connection:
        query = "SELECT count(*) FROM changes WHERE reason = ? AND round > ?"
        ((removed,),) = connection.execute(query, [OUT_OF_SCOPE, head.round]).fetchall()
    if not removed and documents_outside(store).count:
        raise CrawlError(f"nothing was removed, because {_OTHER_RULES} with these settings")
    return int(removed)
