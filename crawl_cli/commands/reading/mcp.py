"""`roundcrawl mcp`."""

from argparse import Namespace
from importlib.util import find_spec

from crawl_cli.stores import store_of
from roundcrawl.errors import missing_extra


def mcp(args: Namespace) -> None:
    if not find_spec("mcp"):
        raise missing_extra("the MCP server", "mcp")
    store = store_of(args)
    store.head()  # a wrong --store fails now, and not in every call
    from crawl_cli.mcp.server import build_server

    build_server(store).run()
