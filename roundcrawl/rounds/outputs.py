"""The stages of a round, and what they have done. Whoever only reports them need not load the engine."""

from collections import defaultdict
from collections.abc import Sequence

from roundcrawl.settings import Settings
from roundcrawl.store.database import database
from roundcrawl.store.manifests import Output, Stage
from roundcrawl.store.schema import STAGES
from roundcrawl.store.store import Store

RENDERED_PAGES = "rendered_pages"  # an optional stage, which only reports the renders of fetch_batch
_OUTPUTS = """SELECT round, stage, shard, counts, epoch(started_at), epoch(finished_at) FROM stages
    WHERE round BETWEEN $first AND $last"""


def stage_names(settings: Settings) -> list[str]:
    """Return the stages of a round, in the order in which they run."""
    rendering = [RENDERED_PAGES] if settings.renders else []
    return [Stage.FRONTIER, Stage.FETCH, *rendering, Stage.LINKS, Stage.DEDUP, Stage.DOCUMENTS]


def committed_outputs(store: Store, rounds: Sequence[int]) -> dict[tuple[int, str], dict[int, Output]]:
    """Return what the stages of committed rounds did, by round and stage, and then by shard."""
    found: dict[tuple[int, str], dict[int, Output]] = defaultdict(dict)
    with database(store) as db:
        rows = db.rows(_OUTPUTS, stages=db.all(STAGES, store.head()), first=min(rounds), last=max(rounds))
    for number, stage, shard, counts, started_at, finished_at in rows:
        found[number, stage][shard] = Output(counts=counts, started_at=started_at, finished_at=finished_at)
    return found
