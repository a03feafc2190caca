"""The state of a page that is being rendered, which can take several passes. store/schema/ describes each field."""

from dataclasses import dataclass
from enum import StrEnum

from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import HOUR, Record

MOST_PASSES = 8
MOST_RESOURCES = 200  # asked for by one page, over all its passes
LONGEST_WAIT_SECONDS = HOUR  # for the resources of one pass
PATIENCE_SECONDS = 120  # a resource whose host cannot be contacted within this time is not waited for
SCRIPT_FRESH_SECONDS = HOUR
# A URL that is left out as a page for one of these reasons may still be a resource.
NO_PAGE = (Reason.SCOPE, Reason.INCLUDE_PATTERN, Reason.MAX_DEPTH, Reason.MAX_PAGES, Reason.TRAP, Reason.UNWANTED_TYPE)


class RenderState(StrEnum):
    WAITING = "waiting"
    RENDERED = "rendered"
    NOINDEX = "noindex"
    FAILED = "failed"
    DROPPED = "dropped"


@dataclass(frozen=True)
class Render(Record):
    url_id: int
    url: str
    host: str
    depth: int
    queued_at: float
    was_rendered: bool = False
    state: str = RenderState.WAITING
    detail: str | None = None
    needs: tuple[str, ...] = ()
    asked_at: float | None = None
    passes: int = 0

    def may_ask_for(self, needs: int) -> bool:
        """Whether the page may request `needs` more resources. A script can make up new URLs for ever."""
        return self.passes + 1 < MOST_PASSES and len(self.needs) + needs <= MOST_RESOURCES

    def waiting_for(self, needs: set[str], now: float) -> "Render":
        return self.replace(needs=tuple(sorted({*self.needs, *needs})), asked_at=now, passes=self.passes + 1)

    def ended(self, state: RenderState, detail: str | None = None) -> "Render":
        """Return the record after its last pass. A failure keeps an earlier render in use."""
        has_result = state in (RenderState.RENDERED, RenderState.NOINDEX)
        was_rendered = has_result or (self.was_rendered and state is RenderState.FAILED)
        return self.replace(state=state, detail=detail, needs=(), passes=self.passes + 1, was_rendered=was_rendered)

    def fresh_since(self, is_script: bool) -> float:
        """Return how recent a stored resource has to be: data as new as the page's visit, a script a little older."""
        return self.queued_at - SCRIPT_FRESH_SECONDS if is_script else self.queued_at
