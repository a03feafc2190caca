"""Ports for the servers that tests and benchmarks start."""

import fcntl
import os
import random
import socket
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

# Below the kernel's range for outgoing connections, one of which could take the port before its server does.
_PORTS = range(15000, 32000)
# A server may bind its port seconds later. A lock on that byte of this file keeps other processes off it meanwhile.
_CLAIMS = os.open(Path(tempfile.gettempdir(), f"roundcrawl-test-ports-{os.getuid()}"), os.O_RDWR | os.O_CREAT, 0o600)
_given = set()


def free_port(among=_PORTS):
    """A port that is free on every address, for TCP and for UDP, and that no running process has been given."""
    for port in random.SystemRandom().sample(among, min(200, len(among))):
        if port in _given:
            continue
        with suppress(OSError), socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
            fcntl.lockf(_CLAIMS, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
            tcp.bind(("", port))
            udp.bind(("", port))
            _given.add(port)
            return port
    raise OSError("found no free port")


@contextmanager
def turn_on(port):
    """Wait until no other process uses `port`. Several tests need the one that is in a kept store's URLs."""
    fcntl.lockf(_CLAIMS, fcntl.LOCK_EX, 1, port)
    try:
        yield
    finally:
        if port not in _given:
            fcntl.lockf(_CLAIMS, fcntl.LOCK_UN, 1, port)
