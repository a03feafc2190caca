"""Ports for the servers that tests and benchmarks start."""

import random
import socket
from contextlib import suppress

# Below the kernel's range for outgoing connections, one of which could take the port before its server does.
_PORTS = range(15000, 32000)
_given = set()


def free_port():
    """A port that is free on every address, for TCP and for UDP, and that this process has not been given before."""
    for port in random.SystemRandom().sample(_PORTS, 200):
        if port in _given:
            continue
        with suppress(OSError), socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
            tcp.bind(("", port))
            udp.bind(("", port))
            _given.add(port)
            return port
    raise OSError("found no free port")
