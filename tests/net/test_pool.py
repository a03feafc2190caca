import asyncio
import ssl
import subprocess
import sys

import pytest
import trustme
import uvloop

from roundcrawl.errors import InputError
from roundcrawl.fetch.network import fetchers_for
from roundcrawl.net.exchange import Failure
from roundcrawl.settings.loading import settings_from
from tests.net.wire import PAGE, fetching, reply, request, serving, then_close, until

on_both_loops = pytest.mark.parametrize("run", [asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])


@pytest.fixture
def tls(tmp_path):
    """A server's context for site.test, and the file of its authority."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("site.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return context, str(tmp_path / "ca.pem")


@on_both_loops
def test_tls_names_and_checks_the_host_while_connecting_to_the_address(run, tls):
    context, ca_file = tls
    names = []
    context.sni_callback = lambda _, name, __: names.append(name)

    async def scenario():
        async with serving(reply(), tls=context) as server, fetching(ca_file=ca_file) as trusting, fetching() as wary:
            url = server.url(scheme="https")
            assert [(await trusting.fetch(request(url))).body for _ in range(2)] == [PAGE, PAGE]
            wrong_name = await trusting.fetch(request(server.url(host="other.test", scheme="https")))
            unknown_issuer = await wary.fetch(request(url))
            assert (wrong_name.failure, unknown_issuer.failure) == (Failure.tls, Failure.tls)
            assert "mismatch" in wrong_name.detail
            assert "issuer" in unknown_issuer.detail
            assert (names, len(server.heads)) == (["site.test", "other.test", "site.test"], 2)

    run(scenario())


@on_both_loops
def test_a_tls_server_may_close_with_its_answer(run, tls):
    big = PAGE * 40

    async def scenario():
        async with serving(then_close(reply(big)), tls=tls[0]) as server, fetching(ca_file=tls[1]) as fetchers:
            assert (await fetchers.fetch(request(server.url(scheme="https")))).body == big

    run(scenario())


@on_both_loops
def test_a_refused_connection_says_so(run):
    async def scenario():
        async with serving(reply()) as server:
            pass
        async with fetching() as fetchers:
            response = await fetchers.fetch(request(server.url()))
        assert response.failure == Failure.connection
        assert response.detail == f"cannot connect to 127.0.0.1 port {server.port}: Connection refused"

    run(scenario())


def test_a_host_has_one_connection_over_all_its_ports():
    async def scenario():
        async with serving(reply()) as first, serving(reply()) as second, fetching() as fetchers:
            await fetchers.fetch(request(first.url()))
            await fetchers.fetch(request(second.url()))
            assert len(second.heads) == 1
            async with asyncio.timeout(3):  # sooner than an idle connection expires
                await until(lambda: first.closed == 1)

    asyncio.run(scenario())


def test_six_hundred_requests_are_in_flight_and_five_hundred_connections_are_kept():
    async def scenario():
        everyone = asyncio.Barrier(600)

        async def together(reader, writer):
            await everyone.wait()
            writer.write(reply(b"<p>", b"Keep-Alive: timeout=60"))

        async with serving(together) as server, fetching(max_connections=600) as fetchers:
            fetches = [fetchers.fetch(request(server.url(host=f"site-{n}.test"))) for n in range(600)]
            assert {response.status for response in await asyncio.gather(*fetches)} == {200}
            await until(lambda: server.closed == 100)

    asyncio.run(scenario())


def test_the_soft_limit_on_open_files_is_raised():
    program = (
        "import resource as r; from roundcrawl.net.fetchers import Fetchers, FetcherOptions;"
        "r.setrlimit(r.RLIMIT_NOFILE, (256, 1024)); Fetchers(['http'], FetcherOptions('x'));"
        "print(r.getrlimit(r.RLIMIT_NOFILE)[0])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1024\n"


@on_both_loops
def test_a_proxy_gets_whole_urls_and_tunnels(run, tls):
    async def tunnel(reader, writer):
        writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        await writer.start_tls(tls[0])

    async def scenario():
        async with (
            serving(reply(), tunnel, reply(), reply(status=407), reply(status=403)) as proxy,
            fetching(proxy=f"http://me:p%40ss@127.0.0.1:{proxy.port}", ca_file=tls[1]) as fetchers,
        ):
            schemes = ("http", "https", "http", "https")
            responses = [await fetchers.fetch(request(proxy.url("/a", scheme=scheme))) for scheme in schemes]
        assert [response.failure for response in responses] == [None, None, Failure.connection, Failure.connection]
        targets = [head.decode().split()[1] for head in proxy.heads[:3]]
        assert targets == [proxy.url("/a"), f"site.test:{proxy.port}", "/a"]
        assert [b"Proxy-Authorization: Basic bWU6cEBzcw==" in head for head in proxy.heads[:3]] == [True, True, False]

    run(scenario())


def test_the_environments_proxy_is_ignored(monkeypatch):
    async def scenario():
        async with serving(reply()) as server, serving(reply()) as proxy:
            monkeypatch.setenv("http_proxy", proxy.url(host="127.0.0.1"))
            async with fetching() as fetchers:
                await fetchers.fetch(request(server.url()))
            assert (server.opened, proxy.opened) == (1, 0)

    asyncio.run(scenario())


@pytest.mark.parametrize("options", [{"proxy": "socks5://p.test:1"}, {"proxy": "http://p.test:x"}, {"ca_file": "none"}])
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        fetchers_for(settings_from(options))
