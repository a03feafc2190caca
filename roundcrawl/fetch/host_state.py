"""The state of one host during a batch: its stored record, its queue, its robots rules and its pace."""

import asyncio
import json
from collections import deque
from collections.abc import Iterable
from functools import cached_property

from roundcrawl.extract.template import BatchTemplate
from roundcrawl.model.reasons import UNREACHABLE, Reason
from roundcrawl.model.records import Host, RulesFile, StoredPing, Url
from roundcrawl.policy import pace
from roundcrawl.policy.frontier import HostQueue
from roundcrawl.policy.traps.allowances import HostTraps
from roundcrawl.policy.traps.yields import HostYields
from roundcrawl.policy.uses import UseRules
from roundcrawl.settings import Settings, Site
from roundcrawl.store.loans import Note
from roundcrawl.web.robots.rules import Robots
from roundcrawl.web.tdmrep import TDMREP_PATH
from roundcrawl.web.uses import Answer, Statement

UNSAVED_WAIT_SECONDS = 2  # a longer wait is written at once; a batch that follows a crash waits this long for all
_RUN_OF_403S = 5
_NOT_CONTACTED = (Reason.DNS, Reason.ADDRESS_REFUSED)


class HostState:
    def __init__(
        self, record: Host, settings: Settings, *, is_borrowed: bool = False, has_browser: bool = True
    ) -> None:
        self.name = record.host
        self.is_borrowed = is_borrowed  # another batch owns the host, so its record is never saved here
        self.logged_under = self.name  # the host in whose shard its requests are recorded
        self.site = settings.for_host(self.name)
        self.saved = record  # as the last checkpoint has it
        self.record = _reset_if_access_changed(record, self.site)
        self.usual_limits = pace.PaceLimits(*settings.delays(self.name), self.site.connections)
        self.limits = self.usual_limits  # with any throttle
        self.queue = HostQueue(settings.revisit_share)
        self.pings: deque[StoredPing] = deque()
        self.rules_files = {row["origin"]: RulesFile(**row) for row in record.origins}
        self.robots: dict[str, Robots] = {}
        self.robots_lock = asyncio.Lock()
        self.tdmrep_lock = asyncio.Lock()
        self._uses = settings.use
        self.follows_links = False
        self.is_partly_chosen = False  # more of its URLs are due than the batch was given
        self.seen: set[str] = set()
        self.passed_over: set[str] = set()  # URLs of barren patterns that have been sent to the back of the queue
        self.redirects: dict[str, Url] = {}
        self.cookie_setters: set[str] = set()
        self.cookie_probes = 0  # detours for a cookie that opened no page
        self.depth = 0  # of the URL that is being visited
        self.workers = 0
        self.just_failed = False
        self.renders = has_browser and settings.render_mode(self.name) != "never"
        self.first_renders = 0  # new pages that are being rendered, and that `record.pages` does not count yet
        self.parses: list[asyncio.Future[None]] = []  # of the pages that later requests have not waited for
        self.seed_texts: set[str] = set()  # the fingerprints of its short seed pages
        self.refusals = 0  # bot checks and 403s in a row

    @cached_property
    def traps(self) -> HostTraps:
        return HostTraps(self.record.patterns)

    @cached_property
    def template(self) -> BatchTemplate:
        return BatchTemplate()

    @cached_property
    def yields(self) -> HostYields:
        return HostYields(self.record.yields)

    @cached_property
    def _use_rules(self) -> UseRules:
        files = self.rules_files
        return UseRules(lambda name: files[name].rules if name in files else None)

    @property
    def origins(self) -> dict[str, RulesFile]:
        """The robots.txt of each scheme and port, which also records whether that can be reached."""
        return {name: file for name, file in self.rules_files.items() if not name.endswith(TDMREP_PATH)}

    def refusal_of_use(self, url: str, own: Iterable[Statement] = ()) -> Answer | None:
        """Return what refuses a use of the crawl, among the host's rules and the page's `own` statements."""
        return self._use_rules.refusal(url, self._uses, own) if self._uses else None

    async def finish_parses(self) -> None:
        """Wait until all pages that the host has served so far are judged and saved."""
        if self.parses:
            await asyncio.wait(self.parses)

    def slow_down_if_refused(self, status: int | None, now: float, *, is_bot_check: bool) -> None:
        """Count an answer, and slow the pace after a bot check or a run of 403s."""
        self.refusals = self.refusals + 1 if is_bot_check or status == 403 else 0
        in_a_row = min(self.refusals if is_bot_check else self.refusals - _RUN_OF_403S + 1, 10)
        if in_a_row > 0:
            problem = Reason.BOT_CHECK if is_bot_check else Reason.HTTP_ERROR
            since = max(now, self.record.last_request_at or 0)  # later requests may have gone out during the parse
            self.record = pace.after_refusal(self.record, self.limits, since, problem=problem, in_a_row=in_a_row)

    def adopt_waits(self, other: Host | Note) -> None:
        """Adopt the waits that another process has recorded, where they are later than ours."""
        names = ("last_request_at", "held_until_at", "crawl_delay_seconds")
        later = {name: at for name in names if (at := getattr(other, name) or 0) > (getattr(self.record, name) or 0)}
        self.record = self.record.replace(**later)

    def has_unsaved_wait(self, now: float) -> bool:
        """Whether the host has a wait that a crash would lose, so that the next batch would ask it too early."""
        if any(origin.retry_at > now + UNSAVED_WAIT_SECONDS for origin in self._unsaved_backoffs()):
            return True
        covered = now + max(UNSAVED_WAIT_SECONDS, pace.delay(self.saved, self.limits))
        return pace.ready_at(self.record, self.limits) > max(covered, pace.ready_at(self.saved, self.limits))

    def snapshot(self) -> Host:
        """Return the host's record for a checkpoint, and remember it as saved."""
        origins = self.origins.values()
        is_dead = bool(origins) and all(origin.problem for origin in origins)
        self.saved = self.record.replace(
            ready_at=pace.ready_at(self.record, self.usual_limits),
            parked_until_at=min(origin.retry_at for origin in origins) if is_dead else None,
            problem=next(origin.problem for origin in origins) if is_dead else self.record.problem,
            origins=tuple(map(vars, self.rules_files.values())),
            patterns=tuple(self.traps.rows()) if "traps" in vars(self) else self.record.patterns,
            yields=self.yields.to_json() if "yields" in vars(self) else self.record.yields,
        )
        return self.saved

    def snapshot_of_pace(self) -> Host:
        """Like `snapshot`, but only the waits are updated, since the pages behind the counters are not saved yet."""
        names = ("delay_seconds", "crawl_delay_seconds", "backoff_seconds", "last_request_at", "held_until_at")
        paced = {name: getattr(self.record, name) for name in names}
        origins = {row["origin"]: row for row in [*self.saved.origins, *map(vars, self._unsaved_backoffs())]}
        self.saved = self.saved.replace(
            **paced, origins=tuple(origins.values()), ready_at=pace.ready_at(self.record, self.usual_limits)
        )
        return self.saved

    def may_try_again(self, origin: RulesFile, now: float, asked_at: float) -> bool:
        """Whether a failed origin's backoff is over, or an operator has since asked for one that was unreachable."""
        return now >= origin.retry_at or (asked_at > origin.checked_at and origin.problem in UNREACHABLE)

    def _unsaved_backoffs(self) -> list[RulesFile]:
        contacted = (each for each in self.rules_files.values() if each.problem not in (None, *_NOT_CONTACTED))
        return [origin for origin in contacted if vars(origin) not in self.saved.origins]


def _reset_if_access_changed(record: Host, site: Site) -> Host:
    """Reset what was learned of the host's URL patterns if its credentials have changed since."""
    access = json.dumps(fingerprints) if (fingerprints := site.access()) else None
    return record if access == record.access else record.replace(access=access, patterns=(), yields=None)
