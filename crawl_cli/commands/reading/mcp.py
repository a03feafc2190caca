"""`roundcrawl mcp`."""

from argparse import Namespace
from importlib.util import find_spec

from crawl_cli.stores import store_of
from roundcrawl.errors import InputError


def mcp(args: Namespace) -> None:
    if not find_spec("mcp"):
        raise InputError("the MCP server needs an extra: pip install 'roundcrawl[mcp]'")
    store = store_of(args)
    store.head()  # a wrong --store fails now, and not in every call
    from crawl_cli.mcp.server import build_server

    build_server(store).run()
