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


def test_a_body_that_waits_for_memory_stays_with_its_server(monkeypatch):
    monkeypatch.setattr(budget, "_POOL_BYTES", 0)
    body, writers = PAGE * 1000, []

    async def flood(reader, writer):
        writers.append(writer)
        writer.write(reply(body))

    async def scenario():
        claim = BodyClaim(BodyBudget(has_room := asyncio.Event()))
        async with serving(flood) as server, serving(reply()) as other, fetching() as fetchers:
            waiting = asyncio.create_task(
                fetchers.fetch(replace(request(server.url(), limit=lambda _: len(body)), memory=claim))
            )
            await until(lambda: claim.timeout and claim.timeout.when() is None)
            for _ in range(100):  # turns of the loop in which the rest could arrive
                await fetchers.fetch(request(other.url(host="other.test")))
            assert writers[0].transport.get_write_buffer_size() > len(body) / 3
            has_room.set()
            assert (await waiting).body == body

    uvloop.run(scenario())


def test_each_megabyte_of_a_body_adds_to_its_time():
    async def scenario():
        (has_room := asyncio.Event()).set()
        claim = BodyClaim(BodyBudget(has_room))
        async with asyncio.timeout(30) as claim.timeout:
            deadline = claim.timeout.when()
            for megabytes, seconds in ((0.9, 0), (1.5, 2), (1.9, 2), (150, 300)):
                await claim.grow_to(int(megabytes * 2**20), 200 * 2**20)
                assert claim.timeout.when() - deadline == pytest.approx(seconds, abs=1)

    uvloop.run(scenario())
