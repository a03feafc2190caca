"""The second stage, and the only one that sends requests."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from roundcrawl.corpus.holds.served import review_batch
from roundcrawl.errors import CrawlError
from roundcrawl.extract.parsing import PageParser
from roundcrawl.fetch.batch import run_batch
from roundcrawl.fetch.checkpoints import Checkpoints
from roundcrawl.fetch.clocks import set_waits_back
from roundcrawl.fetch.inputs import hosts_of_a_crash, read_hosts, read_inputs
from roundcrawl.fetch.progress import Progress
from roundcrawl.fetch.results import Rows
from roundcrawl.store import leases
from roundcrawl.store.approvals import require_approved_seeds
from roundcrawl.store.manifests import Stage
from roundcrawl.store.privacy import make_private, uses_credentials
from roundcrawl.store.rounds import OpenRound


def fetch_batch(
    round_: OpenRound, shards: Sequence[int], parsing: PageParser, progress: Progress, *, may_fetch: bool = True
) -> None:
    """All `shards` fetch at once, on one event loop. Without `may_fetch`, their batches end where they stand."""
    store = round_.store
    if uses_credentials(store):
        make_private(store)
    with ExitStack() as stack:
        held = []
        for shard in sorted(shards):  # in one order everywhere, so that two processes cannot wait for each other
            lease = leases.wait_unless(store, leases.shard_lease(shard), progress.stop.is_set)
            if lease is None:
                raise CrawlError(f"stopped while another process was fetching shard {shard}")
            held.append(stack.enter_context(lease))

        # Whoever held the leases before may have finished the work, or the whole round.
        if store.head().round >= round_.number or not (shards := round_.unfinished(Stage.FETCH, shards)):
            return
        checkpoints = Checkpoints(round_, shards, store.under(*held))
        inputs = read_inputs(round_, shards, checkpoints)
        rows, interrupted = Rows(), hosts_of_a_crash(round_, checkpoints)
        if inputs and may_fetch and not progress.stop.is_set():
            require_approved_seeds(store.blobs.location, round_.head.store_id, store.settings, inputs.local_seeds)
            checkpoints.claim({round_.shard_of(host.name) for host in inputs.hosts})
            rows = run_batch(round_, inputs, checkpoints, parsing, progress)
        hosts = {host.name: host for host in (inputs.hosts if inputs else ())}
        for host in [*hosts.values(), *read_hosts(round_, checkpoints, interrupted - hosts.keys())]:
            if host.name not in rows.hosts and round_.shard_of(host.name) in checkpoints.crashed:
                rows.hosts[host.name] = host.snapshot()  # the wait that follows a crash outlasts this batch
        set_waits_back(round_, shards, checkpoints, rows)
        checkpoints.finish(rows, partial(review_batch, round_, shards))
