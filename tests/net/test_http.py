import asyncio
import gzip
import socket
import struct
from dataclasses import replace

import pytest

from roundcrawl.net.exchange import STALE_CONNECTION, Failure
from roundcrawl.web.urls import normalize
from tests.net.wire import LIMIT, PAGE, fetch_once, fetching, reply, request, serving, then_close, until

CHUNKED = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n\r\n"
NO_LENGTH = b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(3000)


def chunks(body, size):
    return b"".join(b"%x\r\n%s\r\n" % (len(body[n : n + size]), body[n : n + size]) for n in range(0, len(body), size))


@pytest.mark.parametrize("target", ["/a%252Fb", "/e%2Ff?z=1&a=2", "/f?flag", "/f?", "//x/%zz", "/a|b[1]?q={x}^"])
def test_the_url_goes_on_the_wire_as_it_is(target):
    async def scenario():
        async with serving(reply()) as server, fetching() as fetchers:
            await fetchers.fetch(request(server.url(target), headers={"X-Key": "a\r\nInjected: 1"}))
            return server

    server = asyncio.run(scenario())
    lines = server.heads[0].decode().split("\r\n")
    assert lines[:3] == [f"GET {target} HTTP/1.1", f"Host: site.test:{server.port}", "User-Agent: tester/1.0"]
    assert "X-Key: a  Injected: 1" in lines


WHOLE = {
    "length": reply(),
    "chunks": CHUNKED + chunks(PAGE, 7) + b"0\r\n\r\n",
    "no length": then_close(NO_LENGTH + PAGE),
    "early hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + reply(),
    "big header": reply(PAGE, b"Content-Security-Policy: " + b"x" * 100_000),
    "many headers": reply(PAGE, *(b"X-%d: y" % n for n in range(300))),
    "bare line feeds": b"HTTP/1.1 200 OK\nContent-Length: %d\n\n" % len(PAGE) + PAGE,
    "junk after the body": reply() + b"<!-- cached -->",
    "no type": reply(content_type=None),
    "wrong type": reply(content_type=b"application/pdf"),
    "gzip": reply(gzip.compress(PAGE), b"Content-Encoding: gzip"),
}


@pytest.mark.parametrize("case", WHOLE)
def test_whole_answers(case):
    response = fetch_once(WHOLE[case])
    assert (response.status, response.failure, response.mime_type, response.body) == (200, None, "text/html", PAGE)


LENGTH = b"Content-Length: %d" % len(PAGE)
IRREGULAR = {
    "a length twice": reply(PAGE, LENGTH),
    "a list of lengths": reply(PAGE).replace(LENGTH, LENGTH + b", %d" % len(PAGE)),
    "a length beside chunks": CHUNKED[:-2] + b"Content-Length: 5\r\n\r\n" + chunks(PAGE, 999) + b"0\r\n\r\n",
    "chunks twice": CHUNKED[:-2] + b"Transfer-Encoding: chunked\r\n\r\n" + chunks(PAGE, 999) + b"0\r\n\r\n",
    "a space before the colon": reply(gzip.compress(PAGE), b"X-Foo : 1", b"Content-Encoding : gzip"),
    "a space in a name": reply(PAGE, b"X Foo: 1"),
    "a line that is no field": reply(PAGE, b"Warning in line 3", b": 1"),
    "a folded line": reply(PAGE, b"X-Foo: 1,", b"\t2"),
    "gzip without its trailer": reply(gzip.compress(PAGE)[:-8], b"Content-Encoding: gzip"),
}


@pytest.mark.parametrize("case", IRREGULAR)
def test_what_browsers_read_is_read_and_its_connection_is_not_used_again(case):
    async def in_two_parts(reader, writer):
        writer.write(IRREGULAR[case][:30])
        await asyncio.sleep(0)
        writer.write(IRREGULAR[case][30:])

    async def scenario():
        async with serving(IRREGULAR[case], in_two_parts) as server, fetching() as fetchers:
            responses = [await fetchers.fetch(request(server.url())) for _ in range(2)]
            assert [(each.failure, each.body) for each in responses] == [(None, PAGE)] * 2
            assert server.opened == 2

    asyncio.run(scenario())


async def endless(reader, writer):
    writer.write(NO_LENGTH)
    for _ in range(5000):
        writer.write(PAGE)
        await writer.drain()


FAILING = {
    "cut off": (then_close(reply()[:-100]), Failure.truncated),
    "cut off between chunks": (then_close(CHUNKED + chunks(PAGE, 999)), Failure.truncated),
    "bad chunk": (CHUNKED + b"3\r\nabc\r\nnonsense\r\n", Failure.truncated),
    "cut off in the headers": (then_close(b"HTTP/1.1 200 OK\r\nContent-Ty"), Failure.truncated),
    "cut-off gzip": (reply(gzip.compress(PAGE)[:-100], b"Content-Encoding: gzip"), Failure.truncated),
    "false gzip": (reply(PAGE, b"Content-Encoding: gzip"), Failure.bad_response),
    "two lengths": (reply(PAGE, b"Content-Length: 7"), Failure.bad_response),
    "endless hints": (b"HTTP/1.1 103 Early Hints\r\n\r\n" * 10_000, Failure.bad_response),
    "not HTTP": (b"SSH-2.0-OpenSSH\xff\r\n", Failure.bad_response),
    "huge headers": (reply(PAGE, *[b"X: " + b"y" * 60_000] * 20), Failure.bad_response),
    "no answer": (then_close(b""), Failure.connection),
    "endless": (endless, Failure.too_large),
    "bomb": (reply(gzip.compress(b" " * LIMIT) * 500, b"Content-Encoding: gzip"), Failure.too_large),
    "too large by its headers alone": (reply(b"", length=LIMIT + 1), Failure.too_large),
    "unwanted by its headers alone": (reply(b"", content_type=b"video/mp4", length=10**9), Failure.unwanted_type),
    "unwanted by its first bytes": (reply(PNG, length=LIMIT), Failure.unwanted_type),
}


@pytest.mark.parametrize("case", FAILING)
def test_failures_take_one_request_and_keep_no_body(case):
    step, failure = FAILING[case]

    async def scenario():
        async with serving(step) as server, fetching() as fetchers:
            response = await fetchers.fetch(request(server.url()))
            assert (response.failure, response.body, len(server.heads)) == (failure, b"", 1)
            assert response.detail.encode()

    asyncio.run(scenario())


def test_a_reset_is_not_the_end_of_a_body_without_a_length():
    async def reset(reader, writer):
        writer.write(NO_LENGTH + PAGE)
        await writer.drain()
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        writer.transport.abort()

    assert fetch_once(reset).failure == Failure.truncated


@pytest.mark.parametrize(
    ("step", "timeout", "failure"),
    [(reply()[:-1], 0.2, Failure.timeout), (reply(PNG, length=10**9), 20, Failure.unwanted_type)],
    ids=["stalled", "unwanted"],
)
def test_an_abandoned_body_closes_its_connection(step, timeout, failure):
    async def scenario():
        async with serving(step) as server, fetching() as fetchers:
            assert (await fetchers.fetch(request(server.url(), timeout=timeout))).failure == failure
            await until(lambda: server.closed == 1)

    asyncio.run(scenario())


def test_the_limit_is_exact_and_the_start_can_be_kept():
    assert fetch_once(reply(), limit=lambda _: len(PAGE)).body == PAGE
    assert fetch_once(reply(), limit=lambda _: len(PAGE) - 1).failure == Failure.too_large
    for limit in (10, 5000):
        response = fetch_once(reply(length=10**9), limit=lambda _, limit=limit: limit, keep_start=True)
        assert (response.failure, response.body) == (None, PAGE[:limit])


@pytest.mark.parametrize(
    ("content_type", "length", "failure"),
    [
        (b"text/html", 100, None),
        (b"text/html", LIMIT + 1, Failure.too_large),
        (b"video/mp4", 100, Failure.unwanted_type),
        (b"application/octet-stream", 10**9, None),
        (None, 100, None),
    ],
)
def test_head_judges_by_the_headers(content_type, length, failure):
    response = fetch_once(reply(b"", content_type=content_type, length=length), method="HEAD")
    assert (response.status, response.failure) == (200, failure)


@pytest.mark.parametrize(
    ("raw", "target"), [("/thé".encode(), "/th%C3%A9"), (b"/th\xe9?q=\xe9", "/th%E9?q=%E9")], ids=["UTF-8", "Latin-1"]
)
def test_a_redirect_is_not_followed_and_keeps_its_bytes(raw, target):
    response = fetch_once(reply(b"moved", b"Location: http://site.test" + raw, b"X-Note: caf\xe9", status=301))
    assert (response.status, response.body, response.header("x-note")) == (301, b"", "café")
    assert normalize(response.header("location")) == "http://site.test" + target


@pytest.mark.parametrize("etag", [b'W/"a"', b'"\xff\xfe"', '"é"'.encode()])
def test_an_etag_goes_back_as_it_came(etag):
    async def scenario():
        async with serving(reply(PAGE, b"ETag: " + etag), reply(b"", status=304)) as server, fetching() as fetchers:
            stored = (await fetchers.fetch(request(server.url()))).header("ETag").encode().decode()
            assert (await fetchers.fetch(request(server.url(), headers={"If-None-Match": stored}))).status == 304
            assert b"\r\nIf-None-Match: " + etag + b"\r\n" in server.heads[1]

    asyncio.run(scenario())


def test_one_connection_serves_pages_errors_and_heads():
    script = (reply(), reply(status=404), reply(b"", length=99), reply(b"", status=304), reply(b""), reply())

    async def scenario():
        async with serving(*script) as server, fetching() as fetchers:
            methods = ("GET", "GET", "HEAD", "GET", "GET", "GET")
            responses = [await fetchers.fetch(request(server.url(), method=method)) for method in methods]
            assert [response.body for response in responses] == [PAGE, b"", b"", b"", b"", PAGE]
            assert [response.wire_bytes for response in responses] == [len(step) for step in script]
            assert server.opened == 1

    asyncio.run(scenario())


def test_a_request_dropped_on_a_kept_connection_is_told_apart_and_not_resent():
    async def scenario():
        async with serving(reply(), then_close(b""), reply()) as server, fetching() as fetchers:
            await fetchers.fetch(request(server.url()))
            response = await fetchers.fetch(request(server.url()))
            assert (response.failure, response.detail, len(server.heads)) == (Failure.connection, STALE_CONNECTION, 2)

    asyncio.run(scenario())


def test_a_connection_closed_while_idle_is_replaced():
    async def scenario():
        async with serving(then_close(reply())) as server, fetching() as fetchers:
            await fetchers.fetch(request(server.url()))
            await until(lambda: server.closed == 1)
            await fetchers.fetch(request(server.url(host="other.test")))  # lets the close arrive
            assert (await fetchers.fetch(request(server.url()))).body == PAGE

    asyncio.run(scenario())


def test_cookies_come_back_to_their_own_site():
    async def scenario():
        async with serving(reply(b"", b"Set-Cookie: seen=1; Path=/", status=302)) as server, fetching() as fetchers:
            for host in ("127.0.0.1", "other.test", "127.0.0.1"):
                await fetchers.fetch(request(server.url(host=host)))
            assert [b"\r\nCookie: seen=1\r\n" in head for head in server.heads] == [False, False, True]

    asyncio.run(scenario())


def test_a_form_is_posted_with_its_length():
    async def echo(reader, writer):
        writer.write(reply(b"<p>" + await reader.readexactly(6)))

    async def scenario():
        async with serving(echo) as server, fetching() as fetchers:
            response = await fetchers.fetch(replace(request(server.url(), method="POST"), body=b"user=a"))
            assert response.body == b"<p>user=a"
            assert server.heads[0].startswith(b"POST / ")
            assert b"\r\nContent-Length: 6\r\n" in server.heads[0]

    asyncio.run(scenario())
