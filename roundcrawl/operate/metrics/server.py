"""Holds the port. All processes of one store would serve the same figures, so one listens and the others stand by."""

import errno
import json
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException

from prometheus_client import CollectorRegistry, Info, start_http_server

from roundcrawl.errors import InputError
from roundcrawl.operate.metrics.collector import StoreCollector
from roundcrawl.settings.values import split_address
from roundcrawl.store.store import Store

_RETRY_SECONDS = 1
_ANSWER_SECONDS = 5


@contextmanager
def serving(store: Store, address: str) -> Iterator[None]:
    """Listen at `address`. If another process serves this store there, take over once it has gone."""
    (host, port), registry, is_over = split_address(address), CollectorRegistry(), threading.Event()
    Info("roundcrawl_store", "The store that is served.", registry=registry).info({"store": store.blobs.location})
    registry.register(StoreCollector(store))

    def listen() -> None:
        server, _ = start_http_server(port, host, registry)
        servers.callback(server.server_close)
        servers.callback(server.shutdown)

    def stand_by() -> None:
        while not is_over.wait(_RETRY_SECONDS):
            with suppress(OSError):
                listen()
                break

    with ExitStack() as servers, ExitStack() as waiting:
        try:
            listen()
        except OSError as error:
            if error.errno != errno.EADDRINUSE or not _is_served(store, host, port):
                raise InputError(f"cannot listen on {address}: {error.strerror}. Change metrics_address") from None
            (thread := threading.Thread(target=stand_by, daemon=True)).start()
            waiting.callback(thread.join)
            waiting.callback(is_over.set)
        yield


def _is_served(store: Store, host: str, port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(host, port, _ANSWER_SECONDS)) as connection:
        connection.request("GET", "/metrics?name[]=roundcrawl_store_info")
        return json.dumps(store.blobs.location, ensure_ascii=False).encode() in connection.getresponse().read(2**16)
    return False
