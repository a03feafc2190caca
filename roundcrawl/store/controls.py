"""The blocks, throttles and pauses in force: those committed, and those still in the inbox."""

from roundcrawl.model.controls import STANDING, Action, Control, Controls
from roundcrawl.store import inbox, parquet
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import Commit, DataFile
from roundcrawl.store.schema import CONTROLS
from roundcrawl.store.sql import Relation
from roundcrawl.store.store import Store


def controls_in_force(store: Store, *, with_inbox: bool = True) -> Controls:
    # The inbox is read first: an item leaves it only once it is in a commit.
    keys = [key for key in inbox.keys(store) if inbox.action_of(key) in STANDING]
    posted = {key: inbox.find(store, key) for key in keys}
    head = store.head()
    planned = set(head.plan.inbox if head.plan else ())
    counted = [control for key, control in posted.items() if control and (with_inbox or key in planned)]
    return Controls(sorted([*_committed(store, head), *counted], key=lambda control: control.created_at))


def controlled_hosts(db: Database, controls: Controls, rows: Relation) -> set[str]:
    """The hosts that a block or throttle names, and those of `rows` that one for `*.domain` covers."""
    targets = {target for target in (*controls.blocks, *controls.throttles) if target}
    patterns = {target for target in targets if target.startswith("*.")}
    if not patterns:
        return targets
    covered = "FROM (SELECT DISTINCT host FROM rows) SEMI JOIN patterns ON ends_with('.' || host, pattern[2:])"
    return targets - patterns | set(db.column(covered, rows=rows, patterns=db.texts("pattern", patterns)))


def _committed(store: Store, head: Commit) -> list[Control]:
    return [control for file in head.files_of(CONTROLS) for control in _standing_in(store, file)]


def _standing_in(store: Store, file: DataFile) -> list[Control]:
    columns = ["action", "created_at", "who", "reason", "host", "delay_seconds", "until_at"]
    rows = parquet.read(store, CONTROLS, [file], columns).to_pylist()
    return [
        Control(**row | {name: row[name] and row[name].timestamp() for name in ("created_at", "until_at")})
        for row in rows
        if Action(row["action"]) in STANDING
    ]
