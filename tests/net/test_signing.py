"""Signatures on the wire, the key's errors, and `roundcrawl keys`."""

import asyncio
import json
import ssl
from types import SimpleNamespace

import pytest
import trustme
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)
from http_message_signatures import InvalidSignature

from crawl_cli.main import main
from crawl_resources.hidden_settings import hide_secrets
from roundcrawl.errors import InputError
from roundcrawl.fetch.network import fetchers_for
from roundcrawl.net import signing
from roundcrawl.net.heads import header_pairs
from roundcrawl.settings.loading import settings_from
from roundcrawl.web.urls import normalize
from tests.net.wire import reply, request, serving
from tests.support.signatures import AGENT, KEY, KEY_ID, PEM, VERIFIER, signing_settings, verify

SECRET = PEM.decode().splitlines()[1]


@pytest.fixture
def signed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return signing_settings(tmp_path)


def test_the_example_of_the_draft(signed):
    key = signing.SigningKey(signed["signing_key_file"])
    nonce = "e8N7S2MFd/qrd6T2R3tdfAuuANngKI7LFtKYI/vowzk4lAZYadIX6wW25MwG7DCT9RUKAJ0qVkU0mEeLElW1qg=="
    components = {'"@authority"': "example.com", '"signature-agent"': f'"{AGENT}"'}
    headers = key.sign(components, 1735689600, 3600, nonce=nonce, tag="web-bot-auth")
    expected = "jdq0SqOwHdyHr9+r5jw3iYZH6aNGKijYp/EstF4RQTQdi5N5YYKrD+mCT1HA1nZDsi6nJKuHxUi/5Syp3rLWBA=="
    assert (key.id, headers["Signature"]) == (KEY_ID, f"sig1=:{expected}:")


def test_the_authority_is_what_the_server_sees_through_a_proxy(signed):
    authorities = {
        "http://Site.test:80/": "site.test",
        "http://user:word@site.test.:443/": "site.test:443",
        "http://bücher.test/": "xn--bcher-kva.test",
        "http://[0:0::1]:8080/": "[::1]:8080",
        "https://site.test:443/": "site.test",
    }
    issuer, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert("site.test").configure_cert(context)
    issuer.cert_pem.write_to_path("ca.pem")

    async def tunnel(reader, writer):
        writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        await writer.start_tls(context)

    async def scenario():
        async with serving(*[reply()] * 4, tunnel, reply()) as proxy:
            fetchers = fetchers_for(settings_from(signed | {"proxy": proxy.url(host="127.0.0.1"), "ca_file": "ca.pem"}))
            for url in authorities:
                await fetchers.fetch(request(normalize(url), headers={"SIGNATURE": "forged"}))
            await fetchers.close()
        return [head for head in proxy.heads if not head.startswith(b"CONNECT")]

    for head, (url, authority) in zip(asyncio.run(scenario()), authorities.items(), strict=True):
        headers = {name.lower(): value for name, value in header_pairs(head)}
        assert headers["host"] == authority
        assert b"forged" not in head
        verify(headers, url.partition(":")[0])


def test_a_signature_is_reused_for_a_minute_in_a_bounded_cache(signed, monkeypatch):
    signer = signing.RequestSigner(signing.SigningKey(signed["signing_key_file"]), AGENT)

    def created(authority, now):
        monkeypatch.setattr(signing, "time", SimpleNamespace(time=lambda: now))
        return int(signer.headers_for(authority)["Signature-Input"].partition("created=")[2].partition(";")[0])

    assert [created("a.test", now) for now in (1000, 1059, 1060, 900)] == [1000, 1000, 1060, 900]
    monkeypatch.setattr(signing, "MOST_SIGNATURES", 2)
    assert [created(authority, 901) for authority in ("a.test", "b.test", "c.test", "a.test")] == [900, 901, 901, 901]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, BestAvailableEncryption(b"word")), "is encrypted"),
        (KEY.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo), "a public key cannot sign"),
        (
            ec.generate_private_key(ec.SECP256R1()).private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
            "not an Ed25519 key",
        ),
        (PEM[:-20], "no private key in PEM"),
        (None, "No such file"),
    ],
    ids=["encrypted", "public", "other kind", "cut", "missing"],
)
def test_a_bad_key_stops_a_crawl_before_it_has_a_store(tmp_path, signed, capsys, content, problem):
    if content:
        (tmp_path / "bad.pem").write_bytes(content)
    flags = ["--set", "signing_key_file=bad.pem", "--set", f"signature_agent={AGENT}"]
    assert main(["crawl", "http://127.0.0.1:9/", *flags]) == 2
    said = capsys.readouterr().err
    assert ("'bad.pem'" in said, problem in said, SECRET in said) == (True, True, False)
    assert not (tmp_path / "crawl-store").exists()


@pytest.mark.parametrize("pasted", [PEM.decode(), SECRET], ids=["whole", "one line"])
def test_a_key_in_place_of_its_path_is_not_shown(signed, capsys, pasted):
    override = f"signing_key_file={pasted}"
    assert [main([command, "--set", override]) for command in ("keys", "settings")] == [2, 0]
    assert SECRET not in repr([capsys.readouterr(), hide_secrets([override], "store")])


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"signature_agent": None}, "needs signature_agent"),
        ({"signing_key_file": None}, "needs signing_key_file"),
        ({"signature_agent": 'https://a.test/"'}, "ASCII"),
        ({"signature_agent": "https://user:word@a.test"}, "password"),
        ({"site": [{"host": "a.test", "headers_from_env": {"Signature": "X"}}]}, "headers_from_env"),
    ],
)
def test_settings_that_cannot_sign(signed, change, problem):
    with pytest.raises(InputError, match=problem):
        fetchers_for(settings_from(signed | change))


def test_keys_prints_the_directory_and_the_headers_that_bind_it_to_its_host(signed, capsys):
    assert main(["keys", *(f"--set={key}={value}" for key, value in signed.items())]) == 0
    out, said = capsys.readouterr()
    public = "JrQLj5P_89iXES9-vFgrIy29clF9CC_oPPsw3c5D0bs"
    assert json.loads(out) == {"keys": [{"kty": "OKP", "crv": "Ed25519", "kid": KEY_ID, "x": public, "use": "sig"}]}
    assert f"{AGENT}/.well-known/http-message-signatures-directory" in said
    headers = dict(header_pairs(said.encode()))
    assert headers["Content-Type"] == "application/http-message-signatures-directory+json"
    asked = SimpleNamespace(method="GET", url=AGENT, headers={})
    response = SimpleNamespace(status_code=200, headers=headers, request=asked)
    assert VERIFIER.verify(response, expect_tag="http-message-signatures-directory")
    asked.url = "https://mirror.test"
    with pytest.raises(InvalidSignature):
        VERIFIER.verify(response, expect_tag="http-message-signatures-directory")
