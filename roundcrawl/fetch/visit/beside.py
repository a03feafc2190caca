"""Lets the next visit to a host that has no delay begin while its last pages are still parsed.

The outcome is that of one visit after another. Pages are saved in the order in which they came, so their links are
queued in that order too, and a URL that they might get refused waits for them (`may_depend_on_parses`).
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext

from roundcrawl.fetch.host_state import HostState
from roundcrawl.policy import pace

Beside = Callable[[HostState], AbstractAsyncContextManager[None]]  # lets the host's next visit begin while entered


@asynccontextmanager
async def parsing_in_order(host: HostState, beside: Beside) -> AsyncIterator[None]:
    """Wrap the parse of a page, and end after those of the host's earlier pages. The caller saves with no await."""
    earlier, own = list(host.parses), asyncio.get_running_loop().create_future()
    if goes_on := _may_go_on(host):
        host.parses.append(own)
    try:
        async with beside(host) if goes_on else nullcontext():
            yield
            if earlier:
                await asyncio.wait(earlier)
    finally:
        if goes_on:
            host.parses.remove(own)
            own.set_result(None)


def _may_go_on(host: HostState) -> bool:
    """Under a delay, or after any sign of trouble, a bot check has to slow the very next request.

    A host whose pages are rendered goes on during its renders instead.
    """
    is_unpaced = not host.limits.floor and pace.is_healthy(host.record) and not host.refusals
    return is_unpaced and not host.renders and bool(host.queue)
