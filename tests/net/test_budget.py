import asyncio
import gzip
from dataclasses import replace

import pytest
import uvloop

from roundcrawl.net import budget
from roundcrawl.net.budget import BodyBudget, BodyClaim
from tests.net.wire import LIMIT, PAGE, fetching, reply, request, serving, until

LARGE = PAGE * 50


@pytest.mark.parametrize(
    "answer", [reply(LARGE), reply(gzip.compress(LARGE), b"Content-Encoding: gzip")], ids=["plain", "gzip"]
)
def test_large_bodies_take_turns_and_their_wait_is_no_timeout(answer, monkeypatch):
    monkeypatch.setattr(budget, "_POOL_BYTES", 100_000)
    monkeypatch.setattr(budget, "_RESERVE_BYTES", 2 * LIMIT)

    async def scenario():
        has_room, done = asyncio.Event(), []
        bodies = BodyBudget(has_room)
        claims = [BodyClaim(bodies) for _ in range(6)]

        async def fetch(url, claim):
            try:
                done.append(await fetchers.fetch(replace(request(url), memory=claim)))
            finally:
                claim.release()

        async with serving(answer) as large, serving(reply()) as small, fetching() as fetchers:
            tasks = [asyncio.create_task(fetch(large.url(host=f"{n}.test"), claim)) for n, claim in enumerate(claims)]
            await until(lambda: all(claim.timeout and claim.timeout.when() is None for claim in claims))
            await fetch(small.url(), BodyClaim(bodies))
            assert [response.body for response in done] == [PAGE]
            tasks[0].cancel()
            tasks[-1].cancel()
            has_room.set()
            await asyncio.wait(tasks)
        assert [response.body for response in done[1:]] == [LARGE] * 4
        assert bodies.pooled == 0
        assert bodies.reserve(2 * LIMIT).done()

    uvloop.run(scenario())
