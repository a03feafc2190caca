"""Opens a round, and commits it. Either can be repeated after a crash at any point."""

import secrets
import time
from itertools import accumulate, chain
from typing import Any

from roundcrawl.corpus.copies.index import with_index_rebuilt
from roundcrawl.corpus.uses import newly_refused
from roundcrawl.frontier.gauges import metrics_fields
from roundcrawl.frontier.totals import scheduling, whole_coverage
from roundcrawl.model.controls import STANDING, Action
from roundcrawl.policy.sharding import ShardMap
from roundcrawl.rounds.finishing import finish_commit
from roundcrawl.settings.record import SettingsRecord, require_all_to_crawl
from roundcrawl.settings.rules import Rules
from roundcrawl.store import inbox, leases, parquet, schema
from roundcrawl.store.approvals import approve
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.controls import controls_after
from roundcrawl.store.database import database
from roundcrawl.store.manifests import Commit, DataFile, Plan, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.store import INBOX, Store
from roundcrawl.store.suffixes import write_installed
from roundcrawl.store.upkeep import compaction, rewrite
from roundcrawl.store.upkeep.sweep import sweep
from roundcrawl.upgrade import upgrade
from roundcrawl.web import suffixes

_STAMP_BITS = 48  # the 12 hexadecimal digits in a cursor
_MOST_INBOX_ITEMS = 5_000
_MOST_INBOX_BYTES = 128 * 2**20  # a few million seeds, so that the first are fetched before the last are taken in


def open_round(store: Store, *, fetching: bool = True) -> OpenRound:
    """Return the open round, or else open one that takes the inbox. A round that fetches records the settings."""
    settings = store.settings
    if fetching:
        require_all_to_crawl(settings)
    upgrade(store)

    def change(head: Commit) -> dict[str, Any] | None:
        if head.plan:
            return None
        if not set(head.taken).isdisjoint(inbox.keys(store)):
            finish_commit(store)
        changes: dict[str, Any] = {}
        if not Snapshot.of(head).has(schema.SUFFIXES):  # the first round pins the list
            changes["files"] = [*head.files, *write_installed(store, head.round + 1)]
        plan = Plan(
            round=head.round + 1,
            opened_at=time.time(),
            inbox=_next_items(store, head),
            rules=Rules.of(settings) if fetching else None,
            fetching=fetching,
        )
        if not fetching:
            return changes | {"plan": plan}
        approve(store.blobs.location, head.store_id, settings)
        has_new_budget = head.rules is not None and head.rules.revisit_days != settings.revisit_days
        price = None if has_new_budget else head.revisit_price
        return changes | {"plan": plan, "settings": SettingsRecord.of(settings), "revisit_price": price}

    while (head := store.commit(change) or store.head()).plan is None:
        pass  # another process has just committed the round that was open
    return OpenRound(store, head)


def _next_items(store: Store, head: Commit) -> list[str]:
    """Return the oldest waiting items of the inbox, as many as one round takes."""
    sizes = {blob.key: blob.size for blob in store.blobs.list(INBOX)}
    keys = inbox.waiting(store, head)[:_MOST_INBOX_ITEMS]
    before = accumulate((sizes.get(key, 0) for key in keys), initial=0)
    return [key for key, size in zip(keys, before, strict=False) if size < _MOST_INBOX_BYTES]


def commit_round(store: Store, number: int) -> None:
    """Commit the round if it is open and every shard has finished it."""

    def change(head: Commit) -> dict[str, Any] | None:
        if head.plan is None or head.plan.round != number:
            return None
        round_ = OpenRound(store, head)
        return None if round_.unfinished(Stage.DOCUMENTS, round_.shards) else _commit_fields(round_)

    before = store.head()
    if made := store.commit(change):
        replaced = set(before.files) - set(made.files)  # before a purge waits for `compact`, which sweeps their lists
        finish_commit(store)
        if replaced and (lease := leases.take_unless_held(store, leases.UPKEEP)):
            with lease:
                sweep(store, store.settings.grace_seconds)


def _commit_fields(round_: OpenRound) -> dict[str, Any]:
    """Write what ends the round, and return the fields of its commit."""
    store, head, number = round_.store, round_.head, round_.number
    added = [file for table in schema.TABLES.values() for file in round_.kept(table, round_.shards)]
    files = [*head.files, *added, *_write_round_log(round_)]
    whole = {file.key: file for file in files}
    files = compaction.with_merges(
        files, (each.merge for each in round_.outputs(Stage.DOCUMENTS).values() if each.merge)
    )
    ahead = {shard for shard, each in round_.outputs(Stage.DOCUMENTS).items() if each.totals and each.totals.is_ahead}
    files = [file for file in files if not (file.shard in ahead and schema.TABLES[file.table].is_derived)]
    sharding = ShardMap(head.shards, round_.sharding.suffixes)
    for control in round_.controls(Action.RESHARD):
        sharding = ShardMap(control.shards or head.shards, suffixes.installed())
    has_new_list = sharding.suffixes.rules != round_.sharding.suffixes.rules
    if has_new_list:
        files = [file for file in files if file.table != schema.SUFFIXES.name] + write_installed(store, number)
    controls = controls_after(store, head, round_.controls(*STANDING))
    with database(store) as db:
        if merge := compaction.merge_piled_up(db, [file for file in files if file.shard is None], number):
            files = compaction.with_merges(files, [merge])
        if hosts := round_.purged_hosts:
            files = rewrite.without_hosts(store, files, hosts, number)
        if store.settings.use and (refused := newly_refused(db, round_)):
            files = rewrite.without_pages(store, files, refused, number)
        if round_.controls(Action.RESHARD):
            files = rewrite.resharded(db, files, sharding, number)
            files = with_index_rebuilt(db, files, sharding.shards, number)
        coverage, fields = _write_totals(round_)
    if replaced := whole.keys() - {file.key for file in files}:
        compaction.retire(store, [whole[key] for key in replaced])

    fetched = [output.finished_at for output in round_.outputs(Stage.FETCH).values() if output.counts["rows"]]
    outputs = [output for stage in Stage for output in round_.outputs(stage).values()]
    clock_at = max(round_.plan.opened_at, *(max(output.started_at, output.finished_at) for output in outputs))
    return fields | {
        "round": number,
        "plan": None,
        "shards": sharding.shards,
        "files": [*files, *coverage],
        "controls": controls.standing(),
        "taken": round_.plan.inbox,
        **_rules_after(round_, has_new_list=has_new_list),
        "last_fetch_at": max(fetched, default=head.last_fetch_at and min(head.last_fetch_at, clock_at)),
        "clock_at": clock_at,
    }


def _rules_after(round_: OpenRound, *, has_new_list: bool) -> dict[str, Any]:
    """Return the rules that the known URLs now follow. A stage may have run under other settings than the plan's."""
    head, planned, ours = round_.head, round_.plan.rules, Rules.of(round_.store.settings)
    if planned:
        return {"rules": ours if planned == ours else None, "has_stale_verdicts": has_new_list or planned != ours}
    return {"has_stale_verdicts": has_new_list or not head.is_judged_by(ours)}


def _write_totals(round_: OpenRound) -> tuple[list[DataFile], dict[str, Any]]:
    """Write the whole store's row of coverage. Return its files, and the commit's fields that sum up the shards."""
    totals = [output.totals for output in round_.outputs(Stage.DOCUMENTS).values() if output.totals]
    stamp = secrets.randbits(_STAMP_BITS)
    whole = to_arrow(schema.COVERAGE, [whole_coverage(totals)], round=round_.number, stamp=stamp)
    files = parquet.write(round_.store, schema.COVERAGE, whole, round_.number)
    return files, scheduling(totals, round_.store.settings.revisit_days) | metrics_fields(round_, totals)


def _write_round_log(round_: OpenRound) -> list[DataFile]:
    """Write the round's rows of the tables `controls` and `stages`."""
    store, number = round_.store, round_.number
    others = list(map(dict, round_.controls(*set(Action) - {Action.PING, Action.SEED})))
    seeds = ([dict(inbox.read(store, key))] for key in round_.inbox_keys(Action.SEED))  # one list at a time
    controls = (to_arrow(schema.CONTROLS, some, round=number).to_batches() for some in chain([others], seeds))
    stages = [
        dict(output) | {"stage": stage, "shard": shard}
        for stage in Stage
        for shard, output in round_.outputs(stage).items()
    ]
    return [
        *parquet.write(store, schema.CONTROLS, chain.from_iterable(controls), number),
        *parquet.write(store, schema.STAGES, to_arrow(schema.STAGES, stages, round=number), number),
    ]
