"""The standards' test key, and a verifier of signatures that shares no code with ours."""

from base64 import urlsafe_b64decode
from types import SimpleNamespace

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from http_message_signatures import HTTPMessageVerifier, algorithms
from http_message_signatures.resolvers import MappingKeyResolver

# RFC 9421, B.1.4. It is public, and only for tests.
KEY = Ed25519PrivateKey.from_private_bytes(urlsafe_b64decode("n4Ni-HpISpVObnQMW0wOhCKROaIKqKtW_2ZYb2p9KcU="))
KEY_ID = "poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U"
PEM = KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
AGENT = "https://signature-agent.test"
VERIFIER = HTTPMessageVerifier(
    signature_algorithm=algorithms.ED25519,
    key_resolver=MappingKeyResolver(public_keys={KEY_ID: KEY.public_key()}, private_keys={}),
)


def signing_settings(folder):
    (folder / "key.pem").write_bytes(PEM)
    return {"signing_key_file": str(folder / "key.pem"), "signature_agent": AGENT}


def verify(headers, scheme="http"):
    """Raise InvalidSignature unless the headers, whose names are in lower case, sign their Host and our agent."""
    request = SimpleNamespace(method="GET", url=f"{scheme}://{headers['host']}/", headers=headers)
    VERIFIER.verify(request, expect_tag="web-bot-auth", require_components=("@authority", "signature-agent"))
    assert headers["signature-agent"] == f'"{AGENT}"'
