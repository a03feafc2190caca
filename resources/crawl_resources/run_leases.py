"""A run holds a lease in the store while it works, so that its death shows on any machine and with any launcher."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dagster as dg

from crawl_resources.partitions import STORE_TAG
from roundcrawl.errors import StoreError
from roundcrawl.store.backends.blobs import LEASES
from roundcrawl.store.store import Store

LEASE_TAG = "roundcrawl/lease"  # names the lease, and only while the run should be holding it
RELEASED = "released"


@contextmanager
def holding_run_lease(instance: dg.DagsterInstance, run_id: str, store: Store) -> Iterator[None]:
    """Hold a new lease for as long as the block runs, and name it in a tag of the run."""
    store_id, name = store.head().store_id, f"run-{uuid.uuid4().hex}"
    lease = store.blobs.try_lease(name)
    if lease is None:
        raise StoreError(f"{store.blobs.location} answers too slowly to keep a lease: raise lease_seconds")
    try:
        instance.add_run_tags(run_id, {STORE_TAG: store_id, LEASE_TAG: name})
        yield
    finally:
        with lease:
            instance.add_run_tags(run_id, {LEASE_TAG: RELEASED})
        forget_run_lease(store, name)


def forget_run_lease(store: Store, name: str) -> None:
    """Unlike other leases this one can be deleted, as nobody ever takes it again."""
    with suppress(StoreError):
        store.blobs.delete([LEASES + name])
