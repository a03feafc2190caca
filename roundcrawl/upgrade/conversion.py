"""The steps of an upgrade. Each can be repeated, and one commit at the end makes the store current."""

from typing import Any

from roundcrawl.store import leases
from roundcrawl.store.controls import controls_after
from roundcrawl.store.database import Database, database
from roundcrawl.store.manifests import Commit
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import RENDERS
from roundcrawl.store.store import Store
from roundcrawl.upgrade.open_round import discard_derived_stages, has_begun_to_move, move_checkpoints
from roundcrawl.upgrade.settings import converted_rules
from roundcrawl.upgrade.sharding import converted_files, misplaced_hosts


def convert(store: Store) -> None:
    """Bring the store's files, its open round and its commit into the current format."""
    store.lock_out_older_releases()
    # The lease keeps out a second upgrade, which would discard stages that have been run after the first.
    with leases.wait_for(store, leases.UPKEEP) as lease, database(store.under(lease)) as db:
        db.store.commit(lambda head: _converted_fields(db, head) if head.older else None)


def _converted_fields(db: Database, head: Commit) -> dict[str, Any]:
    misplaced = misplaced_hosts(db, head)
    files = converted_files(db, head, misplaced)
    if head.plan:
        round_ = OpenRound(db.store, head)
        if misplaced or head.files_of(RENDERS) or has_begun_to_move(round_):
            move_checkpoints(db, round_)
        else:
            discard_derived_stages(round_)
    return {
        **converted_rules(head, db.settings, hosts_have_moved=bool(misplaced)),
        "files": files,
        "controls": controls_after(db.store, head).standing(),
        "older": None,
    }
