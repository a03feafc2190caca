import asyncio
import ipaddress
import struct
import time
from contextlib import asynccontextmanager
from functools import partial

import aiodns
import pytest

from roundcrawl.errors import InputError
from roundcrawl.net import resolver as module
from roundcrawl.net.resolver import Resolver
from roundcrawl.settings.loading import settings_from
from tests.net.wire import until

ADDRESSES = ("::1", "127.0.0.10", "127.0.0.9")


class NameServer(asyncio.DatagramProtocol):
    """Knows ttl-N.*, fails on broken.*, and denies the rest. While `held` is a list, its replies wait there."""

    def __init__(self):
        self.asked, self.held = [], None

    def connection_made(self, transport):
        self.transport = transport
        self.address = "{}:{}".format(*transport.get_extra_info("sockname"))

    def datagram_received(self, data, sender):
        end = data.index(b"\0", 12)
        label, kind = data[13 : 13 + data[12]].decode().lower(), data[end + 2]
        if kind == 1:
            self.asked.append(data[12:end].lower())
        code, records = 2 if label == "broken" else 3, []
        if label.startswith("ttl-"):
            packed = [a.packed for a in map(ipaddress.ip_address, ADDRESSES) if (a.version == 4) == (kind == 1)]
            code, records = 0, [struct.pack("!HHHIH", 0xC00C, kind, 1, int(label[4:]), len(p)) + p for p in packed]
        header = data[:2] + struct.pack("!5H", 0x8180 + code, 1, len(records), 0, 0)
        reply = (header + data[12 : end + 5] + b"".join(records), sender)
        if self.held is None:
            self.transport.sendto(*reply)
        else:
            self.held.append(reply)

    def release(self):
        held, self.held = self.held, None
        for reply in held:
            self.transport.sendto(*reply)


@asynccontextmanager
async def resolving(count=1):
    loop = asyncio.get_running_loop()
    servers = [(await loop.create_datagram_endpoint(NameServer, ("127.0.0.1", 0)))[1] for _ in range(count)]
    resolver = Resolver([server.address for server in servers])
    yield resolver, *servers
    await resolver.close()
    for server in servers:
        server.transport.close()


@pytest.mark.parametrize(
    ("host", "seconds", "found", "permanent"),
    [
        ("ttl-900.test", 900, True, False),
        ("ttl-0.test", 60, True, False),
        ("ttl-9999999.test", 6 * 3600, True, False),
        ("missing.test", 600, False, True),
        ("broken.test", 5, False, False),
    ],
)
def test_answers_and_failures_are_shared_and_cached(host, seconds, found, permanent):
    async def scenario():
        async with resolving() as (resolver, server):
            before = time.time()
            (answer,) = {*await asyncio.gather(*[resolver.resolve(host) for _ in range(9)])}
            assert before + seconds <= answer.expires_at <= time.time() + seconds
            assert await resolver.resolve(host) is answer
            assert answer.addresses == (("127.0.0.9", "::1", "127.0.0.10") if found else ())
            assert (answer.problem is None, answer.permanent, len(server.asked)) == (found, permanent, 1)

    asyncio.run(scenario())


def test_an_expired_answer_is_asked_for_again(monkeypatch):
    async def scenario():
        async with resolving() as (resolver, server):
            answer = await resolver.resolve("ttl-0.test")
            monkeypatch.setattr(time, "time", lambda: answer.expires_at + 1)
            await resolver.resolve("ttl-0.test")
            assert len(server.asked) == 2

    asyncio.run(scenario())


def test_literals_localhost_and_impossible_names_need_no_query():
    async def scenario():
        async with resolving() as (resolver, server):
            hosts = ("127.0.0.2", "[::1]", "localhost", "a.localhost", "x" * 70 + ".test")
            answers = [(await resolver.resolve(host)).addresses[:1] for host in hosts]
            assert answers == [("127.0.0.2",), ("::1",), ("127.0.0.1",), ("127.0.0.1",), ()]
            assert server.asked == []

    asyncio.run(scenario())


def test_servers_take_turns_and_a_silent_one_is_skipped():
    async def scenario():
        async with resolving(3) as (resolver, silent, first, second):
            silent.held = []
            assert all([(await resolver.resolve(f"ttl-60.{n}.test")).addresses for n in range(11)])
            assert [len(set(server.asked)) for server in (silent, first, second)] == [1, 6, 5]

    asyncio.run(scenario())


@pytest.mark.parametrize(("host", "is_searched"), [("linked.test", False), ("seeded.test", True), ("wiki", True)])
def test_search_domains_are_only_for_seeds_and_bare_names(host, is_searched, monkeypatch):
    async def scenario():
        async with resolving() as (_, server):
            monkeypatch.setenv("LOCALDOMAIN", "office.test")
            monkeypatch.setattr(aiodns, "DNSResolver", partial(aiodns.DNSResolver, [server.address]))
            of_the_system = Resolver([], seeded={"seeded.test"})
            await of_the_system.resolve(host)
            await of_the_system.close()
            assert server.asked
            assert any(b"office" in name for name in server.asked) == is_searched

    asyncio.run(scenario())


def test_silent_names_do_not_hold_up_the_others():
    async def scenario():
        async with resolving() as (resolver, server):
            server.held = []
            callers = [asyncio.create_task(resolver.resolve(f"ttl-60.{n}.test")) for n in range(100)]
            await until(lambda: len(set(server.asked)) == 100)
            assert not any(caller.done() for caller in callers)

    asyncio.run(scenario())


def test_queries_are_bounded_and_outlive_a_caller_that_gives_up(monkeypatch):
    monkeypatch.setattr(module, "_SLOT_SECONDS", 60)

    async def scenario():
        async with resolving() as (resolver, server):
            server.held = []
            impatient, *callers = [asyncio.create_task(resolver.resolve(f"ttl-60.{n}.test")) for n in (0, *range(200))]
            await until(lambda: len(server.held) >= 128)
            assert len(set(server.asked)) == 64
            impatient.cancel()
            server.release()
            assert all(answer.addresses for answer in await asyncio.gather(*callers))

    asyncio.run(scenario())


@pytest.mark.parametrize("server", ["dns.test:53", "127.0.0.1:port", "127.0.0.1:0", "127.0.0.1/8", ""])
def test_a_bad_server_is_named(server):
    with pytest.raises(InputError, match="dns_servers"):
        settings_from({"dns_servers": [server]})
