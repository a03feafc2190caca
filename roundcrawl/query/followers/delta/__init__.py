"""A Delta table that follows `documents`. The library `deltalake` is an extra, and is loaded on first use."""

from importlib.util import find_spec

from roundcrawl.errors import missing_extra
from roundcrawl.query.followers.follower import Follower, FollowerKind


def require_deltalake() -> None:
    if find_spec("deltalake") is None:
        raise missing_extra("a Delta table", "delta")


def _open(uri: str) -> Follower:
    require_deltalake()
    from roundcrawl.query.followers.delta.table import DeltaFollower

    return DeltaFollower(uri)


DELTA_TABLE = FollowerKind(
    noun="Delta table",
    command="roundcrawl export delta",
    setting="delta_table",
    notes_folder="delta-tables/",
    first_files="_delta_log/",
    open=_open,
)
