"""Decides the state of each change on a host, and which pages to fetch next.

    noted ──► doubted ──► held ──► passed        a page that is itself again ends the change, from any state
      └──────────┴──► goes through, page by page, once other pages have vouched for the site

A held change passes when an operator accepts it, when its pages prove to be still themselves, or when its time is up
and `HoldEvidence.may_be_intended` agrees. Otherwise it stays held, and is probed, for as long as it lasts.

A held answer never becomes a document. When a change passes, its pages are fetched again and the new answers are used.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from roundcrawl.model.holds import Hold, HoldState
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import DAY, HOUR
from roundcrawl.policy.holds.changes import MassChange, group_into_changes
from roundcrawl.policy.holds.evidence import MANY, HoldEvidence, HostSection
from roundcrawl.policy.holds.sightings import OWNER_REQUESTED, Doubt, Sighting, Visit

_PROBES = 3
_FIRST_PROBE_SECONDS, _RAREST_PROBE_SECONDS = 600, 4 * HOUR


@dataclass(frozen=True)
class HostRound:
    """What is known of one host at the end of a batch."""

    holds: Sequence[Hold]  # those that were open before the batch
    visits: Mapping[int, Visit]
    sightings: Sequence[Sighting]
    probes: Collection[int]  # the url_ids of probes that have not been fetched yet
    sections: Callable[[], Mapping[str, HostSection]]
    hold_seconds: float
    revisit_seconds: float | None = None  # if the settings fix it
    is_accepted: bool = False
    was_parked: bool = False


@dataclass
class HostVerdicts:
    """What `judge` has decided for one host. Every mapping is by url_id."""

    holds: dict[int, Hold] = field(default_factory=dict)  # the rows that have changed
    withheld: dict[int, Hold] = field(default_factory=dict)  # answers that leave their URL's document as it was
    passed: dict[int, Hold] = field(default_factory=dict)  # answers that count, as part of a mass change
    probes: dict[int, float] = field(default_factory=dict)  # when each probe is due; it goes ahead of other URLs
    due: dict[int, float] = field(default_factory=dict)
    held: MassChange | None = None
    parked_until: float | None = None


def judge(host: HostRound, now: float) -> HostVerdicts:
    """Decide which of a host's answers are accepted, which are withheld, and what is fetched next."""
    return _HostJudge(host, now).verdicts()


class _HostJudge:
    def __init__(self, host: HostRound, now: float) -> None:
        self._host = host
        self._now = now
        self._changes = group_into_changes(host.holds, host.sightings)
        self._evidence = HoldEvidence(host.visits, self._changes, host.sections)
        self._out = HostVerdicts()

    def verdicts(self) -> HostVerdicts:
        mended = [change for change in self._changes if self._drop_changed_again(change)]
        for change in self._changes:
            if change.documents or change.state != HoldState.NOTED:
                self._decide(change)
        for change in self._changes:
            if not change.documents and change.state == HoldState.NOTED:
                self._decide_on_new_pages(change)
        if self._out.held and not mended and not self._evidence.healthy_visits():
            self._park(self._out.held)
        return self._out

    def _drop_changed_again(self, change: MassChange) -> bool:
        """Remove the pages that now answer differently. Return whether they show that the site has recovered."""
        staying = {each.hold.url_id for each in change.seen}
        mended = 0
        for url_id, hold in list(change.earlier.items()):
            visit = self._host.visits.get(url_id)
            if visit is None or url_id in staying or not (visit.gave_page or url_id in self._evidence.sighted):
                continue
            has_passed = hold.state == HoldState.PASSED and hold.seen_at >= hold.since_at
            if has_passed and visit.gave_page and visit.after.content_hash == visit.before.content_hash:
                continue
            mended += visit.gave_page and hold.document is not None
            self._end(change.earlier.pop(url_id))
        still = sum(each.hold.document is not None for each in change.seen)
        if change.state not in (HoldState.HELD, HoldState.PASSED) or (change.documents and mended < max(still, 1)):
            return False
        # Judge the remaining pages afresh, so that this change's age cannot let the next outage pass.
        for url_id, hold in change.earlier.items():
            self._end(hold)
            if url_id not in staying:
                self._out.due[url_id] = self._now
        change.earlier, change.state = {}, HoldState.NOTED
        return True

    def _decide(self, change: MassChange) -> None:
        if change.state in (HoldState.NOTED, HoldState.DOUBTED) and change.seen and self._evidence.is_mass(change):
            self._enter(change, HoldState.PASSED if change.example.reason in OWNER_REQUESTED else HoldState.HELD)
        if change.state == HoldState.HELD and (self._is_over(change) or self._evidence.keeps_pages_distinct(change)):
            self._enter(change, HoldState.PASSED)
        if change.state == HoldState.HELD:
            self._hold(change)
        elif change.state == HoldState.PASSED:
            self._pass(change)
        else:
            is_over = not self._host.hold_seconds or (change.state == HoldState.DOUBTED and self._is_over(change))
            self._decide_on_few_pages(change, is_over=is_over)

    def _is_over(self, change: MassChange) -> bool:
        if self._host.is_accepted or not self._host.hold_seconds:
            return True
        # New pages have no document to lose.
        return self._is_overdue(change) and (not change.documents or self._evidence.may_be_intended(change))

    def _enter(self, change: MassChange, state: HoldState) -> None:
        change.state, change.since_at = state, self._now
        seen = {each.hold.url_id for each in change.seen}
        for url_id, hold in change.earlier.items():
            if url_id in seen:
                continue
            if hold.reason in OWNER_REQUESTED:
                hold = change.earlier[url_id] = hold.replace(seen_at=self._now)
            elif state is HoldState.HELD:
                self._out.due[url_id] = self._next_review_at(change)
            else:
                self._out.probes[url_id] = self._now
            self._record(change, hold)

    def _hold(self, change: MassChange) -> None:
        self._out.held = self._out.held or change
        for sighting in change.seen:
            self._withhold(change, sighting)
            self._out.due[sighting.hold.url_id] = self._next_review_at(change)
        at = min(self._next_probe_at(change), self._next_review_at(change))
        self._probe(change, list(change.members.values()), at)
        if change.seen and not change.is_known_stand_in and (change.has_own_titles or self._is_overdue(change)):
            self._ask_witnesses(change, at)

    def _ask_witnesses(self, change: MassChange, next_probe_at: float) -> None:
        """Schedule witnesses to show that the site works: now, or with the next probe if they were just fetched."""
        witnesses = self._evidence.witnesses(None if self._is_overdue(change) or not change.is_halved else change)
        last_seen_at = max((hold.seen_at for hold in change.earlier.values()), default=0)
        is_fresh = change.since_at == self._now or self._now - last_seen_at > _FIRST_PROBE_SECONDS / 2
        again = [each.hold.url_id for each in change.seen if each.hold.document][: len(witnesses)]
        self._out.probes |= dict.fromkeys([*witnesses, *again], self._now if is_fresh else next_probe_at)

    def _pass(self, change: MassChange) -> None:
        taken = {url_id: hold for url_id, hold in change.earlier.items() if hold.seen_at >= change.since_at}
        for hold in (each.hold for each in change.seen):
            self._out.passed[hold.url_id] = hold
            if hold.document or hold.url_id in change.earlier:
                taken[hold.url_id] = self._record(change, hold.replace(seen_at=self._now))
        self._probe(change, list(taken.values()), self._next_probe_at(change))

    def _decide_on_few_pages(self, change: MassChange, *, is_over: bool) -> None:
        """Accept a change of a few pages if other pages show that the site works, or else schedule witnesses."""
        evidence, was_doubted = self._evidence, change.state == HoldState.DOUBTED
        if any(map(_is_short_and_new, change.seen)) and evidence.lacks_witness(change):
            change.seen = [
                replace(each, doubt=Doubt.SECOND_LOOK) if _is_short_and_new(each) else each for each in change.seen
            ]
        waiting = [each for each in change.seen if each.doubt is not Doubt.NONE and not evidence.vouches(change, each)]
        may_be_many = bool(change.newly_affected) and change.documents >= MANY and not evidence.is_healthy_since(change)
        asks = (waiting or may_be_many) and not is_over and change.example.reason not in OWNER_REQUESTED
        witnesses = evidence.witnesses(change) if asks else []
        may_be_stand_in = any(each.is_like_a_stand_in for each in waiting)
        if asks and may_be_stand_in and not witnesses and not evidence.healthy_visits():
            self._enter(change, HoldState.HELD)  # the host has no other page to ask
            self._hold(change)
            return
        at = self._next_probe_at(change) if was_doubted and not change.newly_affected else self._now
        if witnesses:
            if not was_doubted:
                change.state, change.since_at = HoldState.DOUBTED, self._now
            self._out.probes |= dict.fromkeys(witnesses, at)
        elif was_doubted and (is_over or evidence.healthy_visits(change)):
            change.state, change.since_at = HoldState.NOTED, self._now
            seen = {each.hold.url_id for each in change.seen}
            for hold in (hold for url_id, hold in change.earlier.items() if url_id not in seen):
                self._record(change, hold)
        for sighting in change.seen:
            hold = sighting.hold
            if witnesses and (sighting.doubt is not Doubt.NONE or hold.reason == Reason.STAND_IN):
                self._withhold(change, sighting)
                self._out.probes[hold.url_id] = at
            elif sighting.is_noted and hold.document:
                self._record(change, hold)
            elif hold.url_id in change.earlier:
                self._end(hold)

    def _decide_on_new_pages(self, change: MassChange) -> None:
        """Handle pages with no document yet, which must neither get a stand-in as one nor wait a week for a retry."""
        pages = [each for each in change.seen if each.hold.reason == Reason.STAND_IN]
        if (held := self._out.held) and not pages:
            for sighting in change.seen:
                self._record(held, sighting.hold)
                self._out.due[sighting.hold.url_id] = self._next_review_at(held)
        elif any(each.is_short for each in pages):
            self._decide_on_few_pages(change, is_over=not self._host.hold_seconds)

    def _park(self, change: MassChange) -> None:
        """Make the host's other URLs wait while no page works. One is still tried, as only a part may be broken."""
        if self._host.was_parked or change.newly_affected:
            self._out.parked_until = self._now + max(self._host.hold_seconds, DAY)  # each probe renews or lifts it
            at = self._next_probe_at(change) if self._host.was_parked else self._now
            for url_id in self._evidence.witnesses(None)[:1] if self._host.visits else ():
                self._out.probes.setdefault(url_id, at)

    def _probe(self, change: MassChange, members: Sequence[Hold], at: float) -> None:
        """Schedule a few of the pages as probes, in rotation, since any single page may really be gone."""
        pages = sorted((hold for hold in members if hold.document), key=lambda hold: (hold.seen_at, hold.url))
        waiting = set(self._host.probes) - self._evidence.sighted
        idle = [hold.url_id for hold in pages if hold.url_id not in waiting]
        for url_id in idle[: max(_PROBES - (len(pages) - len(idle)), 0)]:
            self._out.probes[url_id] = at

    def _withhold(self, change: MassChange, sighting: Sighting) -> None:
        self._out.withheld[sighting.hold.url_id] = self._record(change, sighting.hold)

    def _record(self, change: MassChange, hold: Hold) -> Hold:
        since_at = self._now if change.state == HoldState.NOTED else change.since_at
        hold = self._out.holds[hold.url_id] = hold.replace(change_id=change.id, state=change.state, since_at=since_at)
        return hold

    def _end(self, hold: Hold) -> None:
        self._out.holds.setdefault(hold.url_id, hold.replace(state=HoldState.ENDED, since_at=self._now, sketch=()))

    def _is_overdue(self, change: MassChange) -> bool:
        return self._now >= change.since_at + self._host.hold_seconds

    def _next_review_at(self, change: MassChange) -> float:
        """Return when the held pages that are not probes are due."""
        if self._is_overdue(change):
            return self._now + max(self._host.hold_seconds, DAY)
        return change.since_at + self._host.hold_seconds

    def _next_probe_at(self, change: MassChange) -> float:
        seconds = min(max((self._now - change.since_at) / 4, _FIRST_PROBE_SECONDS), _RAREST_PROBE_SECONDS)
        return self._now + min(seconds, self._host.revisit_seconds or seconds)


def _is_short_and_new(sighting: Sighting) -> bool:
    return sighting.is_short and sighting.hold.document is None
