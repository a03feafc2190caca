"""The first stage: takes in the inbox, and chooses the URLs of the batch."""

import time
from collections.abc import Sequence

from roundcrawl.frontier.choosing import choose_batch, count_due_by_lane, count_left_waiting
from roundcrawl.frontier.holds import make_held_pages_due
from roundcrawl.frontier.intake.clocks import set_urls_back
from roundcrawl.frontier.intake.steps import take_in
from roundcrawl.frontier.url_edits import UrlEdits
from roundcrawl.model.controls import Action
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.database import database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import FRONTIER, HOSTS
from roundcrawl.store.snapshot import Snapshot


def frontier_snapshot(round_: OpenRound, shards: Sequence[int]) -> None:
    started_at, head = time.time(), round_.head
    controls = controls_in_force(round_.store)
    # A purge counts even if it has been lifted since, as the commit takes the host's pages.
    for purge in round_.controls(Action.PURGE):
        controls.apply(purge)
    with database(round_.store) as db:
        edits = UrlEdits(db, round_, shards, round_.committed(shards))
        set_urls_back(db, head, edits)
        files = take_in(db, round_, shards, edits)
        make_held_pages_due(db, round_, shards, edits)
        hosts = db.current(HOSTS, round_.committed(shards))
        waiting = {}
        if round_.plan.fetching:
            due = count_due_by_lane(db, head, shards, edits)
            if batch := choose_batch(db, edits, due, hosts, controls, round_.committed(shards)):
                files += db.write(FRONTIER, batch, round_.number)
            waiting = count_left_waiting(db, due, db.all(FRONTIER, files))
        files += edits.write()
    chosen = Snapshot.of(files).count_by_shard(FRONTIER)
    round_.publish(
        Stage.FRONTIER, files, {shard: {"rows": chosen[shard]} for shard in shards}, started_at, waiting=waiting
    )
