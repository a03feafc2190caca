"""What a follower of the feed has to provide: its own reading and writing, and nothing else."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Protocol

from duckdb import DuckDBPyConnection

from roundcrawl.query.feed.positions import Position


@dataclass(frozen=True)
class Bookmarks:
    """How far a follower has got. The two positions differ while an update is unfinished."""

    finished: Position  # it has every change up to here
    started: Position  # it has no change from after here
    was_cleared: bool  # its older versions may hold text that the store has lost


class Follower(Protocol):
    """A copy of the corpus in a folder of its own. Whatever writes may be killed, and is then called again."""

    def owner(self) -> str | None:
        """Return the id of the store that it was made from: None if there is no follower, empty if none made it."""

    def bookmarks(self) -> Bookmarks:
        """Return what `clear`, `start` and `apply` have recorded. A new follower is at BEGINNING."""

    def version(self) -> int:
        """Return the number that its own readers know its present state by."""

    def create(self, connection: DuckDBPyConnection, owner: str) -> None:
        """Create it empty, or else read it afresh. The caller has the lock from here on."""

    def clear(self) -> None:
        """Drop every document and both positions, in one step."""

    def start(self, position: Position) -> None:
        """Record the position that an update is heading for."""

    def erase(self, hosts: Collection[str], purge_id: int) -> None:
        """Remove the text of `hosts` from all its files, and delete its older versions. It may start over to do so."""

    def apply(self, connection: DuckDBPyConnection, after: int, position: Position) -> Counter[str]:
        """Write the changes after that round, then record `position` as finished. Count `upserts` and `deletes`."""


@dataclass(frozen=True)
class FollowerKind:
    """A kind of follower, such as the Delta table. Its library is loaded only by `open`."""

    noun: str  # for messages
    command: str  # that updates one by hand
    setting: str | None  # that names one to update after each round
    notes_folder: str  # in the store, for the location of each
    first_files: str  # the prefix of what a killed `create` may leave
    open: Callable[[str], Follower]  # takes a location, and writes nothing
