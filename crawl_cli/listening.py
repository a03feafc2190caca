"""How the commands that serve word the address in their --host and --port."""

import os

from roundcrawl.errors import InputError


def url_of(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def cannot_listen(host: str, port: int, error: OSError) -> InputError:
    """Return the error to raise. A failed look-up has a negative number, which `os.strerror` does not know."""
    cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
    return InputError(f"cannot listen on {host} port {port}: {cause}")
