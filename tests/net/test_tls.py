import asyncio
import ssl

import pytest
import trustme

from roundcrawl.net.exchange import Failure
from roundcrawl.net.tls import tls_context
from tests.net.wire import PAGE, fetching, reply, request, serving


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


def fetch_from(context, ca_file):
    async def scenario():
        async with serving(reply(), tls=context) as server, fetching(ca_file=ca_file) as fetchers:
            return await fetchers.fetch(request(server.url(scheme="https")))

    return asyncio.run(scenario())


@pytest.mark.parametrize("cipher", ["AES128-GCM-SHA256", "ECDHE-RSA-AES128-SHA"])
def test_a_server_with_one_old_cipher_is_read_and_its_certificate_is_checked(authority, cipher):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(cipher)
    authority.issue_cert("site.test", key_type=trustme.KeyType.RSA).configure_cert(context)
    with authority.cert_pem.tempfile() as ca_file:
        assert fetch_from(context, ca_file).body == PAGE
    assert "certificate of site.test is refused" in fetch_from(context, None).detail


def test_a_missing_intermediate_is_named(authority, tmp_path):
    issued = authority.create_child_ca().issue_cert("site.test")
    (tmp_path / "leaf.pem").write_bytes(issued.private_key_pem.bytes() + issued.cert_chain_pems[0].bytes())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "leaf.pem")
    with authority.cert_pem.tempfile() as ca_file:
        response = fetch_from(context, ca_file)
    assert response.failure == Failure.tls
    assert "intermediate certificate" in response.detail


def test_a_system_with_no_authorities_gets_those_of_certifi(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none.pem"))
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    assert tls_context.__wrapped__(None).cert_store_stats()["x509_ca"] > 50


def test_a_server_without_secure_renegotiation_is_not_refused_for_that():
    """No OpenSSL leaves that extension out, so the start of such a server's handshake is written by hand."""
    incoming = ssl.MemoryBIO()
    client = tls_context(None).wrap_bio(incoming, ssl.MemoryBIO(), server_hostname="site.test")
    with pytest.raises(ssl.SSLWantReadError):
        client.do_handshake()
    hello = b"\x03\x03" + bytes(range(32)) + b"\x00\xc0\x2f\x00"  # TLS 1.2, no session, a cipher, and no extensions
    incoming.write(b"\x16\x03\x03\x00\x2a\x02\x00\x00\x26" + hello)
    with pytest.raises(ssl.SSLWantReadError):  # it goes on to wait for the certificate
        client.do_handshake()
