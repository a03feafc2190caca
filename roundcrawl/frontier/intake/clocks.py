"""Moves the times of known URLs back, in the first round after a clock that was ahead has been put right."""

from datetime import timedelta

from roundcrawl.frontier.url_edits import UrlEdits
from roundcrawl.policy.clocks import MOST_SECONDS_AHEAD
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import Commit
from roundcrawl.store.schema import STAGES
from roundcrawl.store.sql import queries_beside

_sql = queries_beside(__file__)


def set_urls_back(db: Database, head: Commit, edits: UrlEdits) -> None:
    """Move back the times that were written while the clock was ahead."""
    if head.is_ahead_of(edits.now.timestamp()):
        stages, ahead = db.all(STAGES, head), edits.now + timedelta(seconds=MOST_SECONDS_AHEAD)
        edits.put(_sql("set_back", urls=edits.rows(), stages=stages, now=edits.now, ahead=ahead))
