"""Weighs a change against the rest of its host: how many pages it affects, and whether other pages still work."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from roundcrawl.model.holds import HoldState
from roundcrawl.model.reasons import Reason
from roundcrawl.policy.holds.changes import MassChange
from roundcrawl.policy.holds.sightings import OWNER_REQUESTED, Doubt, Sighting, Visit

MANY = 3  # different pages that turn into one text
WITNESSES = 3
SECTION = r"^[^/]*//[^/]*/([^/?]+/)"  # the first folder of a URL's path
WHOLE_HOST = "*"
_MANY_REDIRECTS = 5  # a few pages are often merged into one
_MANY_DEAD = 10  # and a few die every day
_LEAST_IN_SECTION = 10
_section = re.compile(SECTION).match


@dataclass(frozen=True)
class HostSection:
    """A folder of a host, or the whole host, as it was before the round."""

    live: int
    witnesses: Sequence[int]  # live pages that are not in doubt, those due soonest
    doubted: Sequence[int]  # a sample of the live pages that are in doubt
    diverted: int  # live pages whose last answer was a redirect, or had status 200 but was not the page


class HoldEvidence:
    """Answers questions on one host's changes. A change within one large folder is compared with that folder alone."""

    def __init__(
        self,
        visits: Mapping[int, Visit],
        changes: Sequence[MassChange],
        sections: Callable[[], Mapping[str, HostSection]],
    ) -> None:
        self._sections = cache(sections)  # read from the store, so only if needed
        self.sighted = {each.hold.url_id for change in changes for each in change.seen}
        self._alone = {change for change in changes if _is_alone(change)}
        self._section_by_change: dict[MassChange | None, str] = {None: WHOLE_HOST}
        # A page whose new content is unique shows that the site works.
        alone = (each for change in self._alone for each in change.seen)
        distinct = {each.hold.url_id: each.hold for each in alone if not each.is_like_a_stand_in}
        self._healthy: dict[str, list[Visit]] = defaultdict(list)
        for url_id, visit in sorted(visits.items(), key=lambda item: item[1].at):
            if visit.gave_page and (url_id not in self.sighted or url_id in distinct):
                self._healthy[WHOLE_HOST].append(visit)
                self._healthy[folder_of(visit.after.url)].append(visit)
        remade = [hold for hold in distinct.values() if hold.document and (hold.sketch or hold.target)]
        self._is_being_redesigned = len(remade) >= MANY

    def healthy_visits(self, change: MassChange | None = None) -> list[Visit]:
        """Return this round's visits that got the real page, oldest first, in the section of `change` or anywhere."""
        return self._healthy[self._section_of(change)]

    def is_healthy_since(self, change: MassChange) -> bool:
        healthy = self.healthy_visits(change)
        return bool(healthy) and healthy[-1].at > max(each.hold.seen_at for each in change.seen)

    def count_survivors(self, change: MassChange, *, in_section: bool = False) -> int:
        """Count the existing documents that this round fetched intact after `change` had begun."""
        began_at = min([change.since_at, *(each.hold.seen_at for each in change.seen)])
        targets = {hold.target for hold in change.members.values()}
        return sum(
            bool(visit.before.content_hash) and visit.at > began_at and visit.after.url not in targets
            for visit in self.healthy_visits(change if in_section else None)
        )

    def keeps_pages_distinct(self, change: MassChange) -> bool:
        """Whether the pages, though now alike in text, keep their own titles or records and so need no hold."""
        if change.is_halved:  # a broken section can keep its titles too, so as many of its pages must still work
            return change.has_own_titles and self.count_survivors(change, in_section=True) >= len(change.seen)
        return change.has_own_records or (change.has_own_titles and self.count_survivors(change) > 0)

    def may_be_intended(self, change: MassChange) -> bool:
        """Whether `change` may be accepted once its time is up. That needs a site that works, or plain 404s."""
        if change.is_known_stand_in:
            return False
        if self.count_survivors(change):
            return True
        if change.example.reason != Reason.NOT_FOUND:
            return False
        # A server's default site has a page at its root, and a 404 everywhere else.
        whole = self._sections().get(WHOLE_HOST)
        return not (whole and whole.diverted)

    def lacks_witness(self, change: MassChange) -> bool:
        """Whether no other page shows that the site works. For a large change it has to be fetched afterwards."""
        if len(change.seen) >= MANY:
            return not self.is_healthy_since(change)
        members = change.members
        return all(visit.after.url_id in members for visit in self.healthy_visits())

    def vouches(self, change: MassChange, sighting: Sighting) -> bool:
        """Whether other pages show that the site works, so that the answer in `sighting` can be believed."""
        hold = sighting.hold
        is_alone = change in self._alone
        is_remade = hold.reason != Reason.NOT_FOUND and not (sighting.is_short and hold.document)
        if self._is_being_redesigned and is_alone and is_remade:
            return True
        own = change.members if is_alone else {}
        last = [visit for visit in self.healthy_visits(change)[-len(own) - 1 :] if visit.after.url_id not in own]
        if (earlier := change.earlier.get(hold.url_id)) and earlier.state == HoldState.DOUBTED:
            return bool(last)
        return sighting.doubt is Doubt.WITNESS and bool(last) and last[-1].at > hold.seen_at

    def witnesses(self, change: MassChange | None) -> list[int]:
        """Return the ids of pages to fetch as a health check: undoubted ones, or else those of other changes."""
        if (section := self._sections().get(self._section_of(change))) is None:
            return []
        if section.witnesses or change is None:
            return list(section.witnesses)
        members = change.members
        return [url_id for url_id in section.doubted if url_id not in members][:WITNESSES]

    def is_mass(self, change: MassChange) -> bool:
        """Whether `change` affects so many documents that the site may be broken."""
        documents, reason = change.documents, change.example.reason
        if documents < 2:
            return False
        is_gone = reason == Reason.NOT_FOUND or reason in OWNER_REQUESTED
        if not is_gone and documents >= (_MANY_REDIRECTS if reason == Reason.REDIRECT else MANY):
            return True
        pages, healthy = sum(hold.document is not None for hold in change.members.values()), self.healthy_visits(change)
        if reason in OWNER_REQUESTED and documents >= MANY:  # such a change is only probed, so little is at stake
            return pages > len(healthy)
        if 2 * sum(not visit.before.content_hash for visit in self.healthy_visits()) > pages:
            return False  # the site has moved to new URLs
        section = self._sections().get(self._section_of(change))
        live = section.live if section else 0
        if change.newly_affected and (pages >= live or (documents >= MANY and 2 * pages > live)):
            return True
        # A round may consist only of retries of dead pages, so only newly dead pages are a fair sample.
        if not healthy:
            return change.state == HoldState.DOUBTED and change.newly_affected >= 2
        return documents >= _MANY_DEAD and change.newly_affected >= max(MANY, len(healthy) + 1)

    def _section_of(self, change: MassChange | None) -> str:
        if change and change not in self._section_by_change:
            folders = {folder_of(hold.url) for hold in change.members.values() if hold.document}
            section = self._sections().get(folder) if len(folders) == 1 and (folder := min(folders)) else None
            is_large = section and section.live >= _LEAST_IN_SECTION and section.witnesses
            self._section_by_change[change] = min(folders) if is_large else WHOLE_HOST
        return self._section_by_change[change]


def _is_alone(change: MassChange) -> bool:
    is_open = change.state in (HoldState.HELD, HoldState.PASSED)
    is_move = change.example.reason == Reason.REDIRECT and change.documents == 1  # with the page that it leads to
    return not is_open and (len(change.members) == 1 or is_move)


def folder_of(url: str) -> str:
    found = _section(url)
    return found[1] if found else ""
