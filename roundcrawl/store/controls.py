"""The blocks, throttles and pauses in force: those that the commit holds, and those still in the inbox."""

from collections.abc import Iterable

from roundcrawl.errors import StoreError
from roundcrawl.model.controls import STANDING, Control, Controls
from roundcrawl.store import inbox, sql
from roundcrawl.store.manifests import Commit
from roundcrawl.store.schema import CONTROLS
from roundcrawl.store.store import Store

_STANDING_ROWS = """
    SELECT action, host, who, reason, delay_seconds, epoch(created_at) AS created_at, epoch(until_at) AS until_at
    FROM controls WHERE action IN $standing ORDER BY round, created_at"""


def controls_in_force(store: Store) -> Controls:
    """Return the committed controls, with those in the inbox applied on top."""
    # The inbox is read first: an item leaves it only once it is in a commit.
    posted = {key: inbox.find(store, key) for key in inbox.keys(store) if inbox.action_of(key) in STANDING}
    head = store.head()
    return controls_after(store, head, (each for key, each in posted.items() if each and key not in head.taken))


def controls_after(store: Store, head: Commit, later: Iterable[Control] = ()) -> Controls:
    """Return the controls of `head` with `later` applied in the inbox's order, whatever their posters' clocks said."""
    controls = Controls(_from_the_table(store, head) if head.controls is None else head.controls)
    for control in later:
        controls.apply(control)
    return controls


def _from_the_table(store: Store, head: Commit) -> list[Control]:
    """For a store whose last round was committed in format 1. Commands that only read must not load Arrow."""
    if not (files := head.files_of(CONTROLS)):
        return []
    import duckdb

    rows = sql.query(_STANDING_ROWS, controls=sql.all_rows(CONTROLS, files, store.blobs.uri), standing=STANDING)
    try:
        with duckdb.connect() as connection:
            store.blobs.attach(connection)
            names = [column[0] for column in connection.execute(rows.text, rows.parameters).description]
            return [Control(**dict(zip(names, row, strict=True))) for row in connection.fetchall()]
    except duckdb.Error as error:
        raise StoreError(f"cannot read {store.blobs.location}: {sql.cause(error)}") from None
