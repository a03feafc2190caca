"""Prometheus metrics at `metrics_address`. The library is an extra, and is loaded only if that is set."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from importlib.util import find_spec

from roundcrawl.errors import InputError, missing_extra
from roundcrawl.store.store import Store

_kept: dict[str, tuple[str | None, ExitStack]] = {}  # by store: the address, and what closes its server


def serving_metrics(store: Store) -> AbstractContextManager[None]:
    """Serve the store's metrics while the block runs, or raise InputError before it."""
    if store.settings.metrics_address is None:
        return nullcontext()
    if find_spec("prometheus_client") is None:
        raise missing_extra("metrics_address", "metrics")
    from roundcrawl.operate.metrics.server import serving

    return serving(store, store.settings.metrics_address)


def keep_serving_metrics(store: Store, warn: Callable[[str], None]) -> None:
    """Serve them until the process ends or a later call brings another address. A failure is only a warning."""
    address, stack = _kept.pop(store.blobs.location, (None, ExitStack()))
    try:
        if address != store.settings.metrics_address:
            stack.close()
            stack.enter_context(serving_metrics(store))
        _kept[store.blobs.location] = store.settings.metrics_address, stack
    except InputError as error:
        warn(f"This process serves no metrics: {error}")
