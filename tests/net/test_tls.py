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
