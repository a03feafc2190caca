"""Groups the pages of a host that have turned into the same thing, in this round or in earlier ones."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from roundcrawl.model.holds import Hold, HoldState
from roundcrawl.model.reasons import MARKED, Reason
from roundcrawl.policy.holds.sightings import Sighting, without_query
from roundcrawl.policy.stand_ins.likeness import are_same

_INDEXED_HASHES = 4  # two matching texts almost surely share one of their smallest hashes
_MOST_COMPARED = 50
_STATE_RANKS = [HoldState.NOTED, HoldState.DOUBTED, HoldState.HELD, HoldState.PASSED]  # weakest first


@dataclass(eq=False)
class MassChange:
    """The pages of one host that have all turned into the same thing, such as one text, one redirect or a 404."""

    id: int
    example: Hold
    state: str = HoldState.NOTED
    since_at: float = 0
    earlier: dict[int, Hold] = field(default_factory=dict)  # its pages before this round, by url_id
    seen: list[Sighting] = field(default_factory=list)  # its pages in this round

    @property
    def members(self) -> dict[int, Hold]:
        return self.earlier | {each.hold.url_id: each.hold for each in self.seen}

    @property
    def documents(self) -> int:
        """The number of distinct documents at stake. Copies of one document count once."""
        return len({hold.document for hold in self.members.values()} - {None})

    @property
    def newly_affected(self) -> int:
        """The number of pages with a document that have joined in this round."""
        return sum(bool(each.hold.document) and each.hold.url_id not in self.earlier for each in self.seen)

    @property
    def is_known_stand_in(self) -> bool:
        """Whether its pages have turned into a known stand-in, or redirect to one."""
        return any(hold.reason in MARKED for hold in self.members.values())

    @property
    def is_halved(self) -> bool:
        return any(each.is_halved for each in self.seen)

    @property
    def has_own_titles(self) -> bool:
        """Whether its pages are still told apart by the titles that they had."""
        return _mostly_differ([each.kept_title for each in self.seen if each.hold.document])

    @property
    def has_own_records(self) -> bool:
        """Whether its pages are still told apart by their records, as those of a shop are by their prices."""
        return _mostly_differ([each.values_hash for each in self.seen if each.hold.document])

    def accepts(self, sighting: Sighting) -> bool:
        """Whether `sighting` may join. An accepted 404 or redirect does not cover a page that has worked since."""
        if self.state != HoldState.PASSED or self.example.reason not in (Reason.NOT_FOUND, Reason.REDIRECT):
            return True
        return sighting.last_healthy_at < self.since_at


def group_into_changes(holds: Iterable[Hold], sightings: Sequence[Sighting]) -> list[MassChange]:
    """Rebuild the changes that `holds` belong to, and add each sighting to a matching change or to a new one."""
    changes: dict[int, MassChange] = {}
    for hold in sorted(holds, key=lambda hold: (-_STATE_RANKS.index(HoldState(hold.state)), not hold.document)):
        change = changes.setdefault(hold.change_id, MassChange(hold.change_id, hold, hold.state, hold.since_at))
        change.earlier[hold.url_id] = hold
    index: dict[Hashable, list[MassChange]] = defaultdict(list)
    for change in changes.values():
        for key in _keys(change.example):
            index[key].append(change)
    owners = {url_id: change for change in changes.values() for url_id in change.earlier}
    for sighting in sorted(sightings, key=lambda each: not each.hold.document):
        hold = sighting.hold
        found = owners.get(hold.url_id)
        if found is None or not _is_same(hold, found.earlier[hold.url_id]):
            near = (change for key in _keys(hold) for change in index[key][:_MOST_COMPARED])
            found = next((each for each in near if _is_same(hold, each.example) and each.accepts(sighting)), None)
        if found is None:
            number = hold.url_id
            while number in changes:
                number = (number + 1) % 2**64
            found = changes[number] = MassChange(number, hold)
            for key in _keys(hold):
                index[key].append(found)
        found.seen.append(_with_known_landing(sighting, found.earlier.get(hold.url_id)))
    return list(changes.values())


def _with_known_landing(sighting: Sighting, earlier: Hold | None) -> Sighting:
    """Keep the knowledge that a redirect leads to a stand-in, if this round has not fetched its target again."""
    hold = sighting.hold
    if earlier and earlier.reason in MARKED and hold.target and not hold.sketch:
        return replace(sighting, hold=hold.replace(reason=earlier.reason))
    return sighting


def _mostly_differ(values: Sequence[Hashable]) -> bool:
    return len(set(filter(None, values))) > max(len(values) / 2, 1)


def _keys(hold: Hold) -> list[Hashable]:
    targets = [hold.target, without_query(hold.target)] if hold.target else []
    return [*hold.sketch[:_INDEXED_HASHES], *targets] or [_kind(hold)]


def _is_same(one: Hold, other: Hold) -> bool:
    # The query has been left out of a target that did not prove to be a page of its own.
    pairs = ((one.target, other.target), (other.target, one.target))
    if any(first and second and first in (second, without_query(second)) for first, second in pairs):
        return True
    if one.sketch or other.sketch or one.target or other.target:
        return are_same(one.sketch, other.sketch)
    return _kind(one) == _kind(other)


def _kind(hold: Hold) -> str:
    """Classify an answer that has no text and no target. A blank new page counts as empty."""
    return Reason.EMPTY if hold.reason == Reason.STAND_IN else hold.reason
