"""Web Bot Auth: HTTP message signatures (RFC 9421) by which a site can tell who is crawling it."""

import hashlib
import json
import re
import time
from base64 import b64encode, urlsafe_b64encode
from pathlib import Path

from roundcrawl.errors import InputError, missing_extra

try:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key
except ImportError:
    raise missing_extra("signing", "sign") from None

VALID_SECONDS = 300
REUSE_SECONDS = 60  # the rest of a signature's life allows for a slow connection, and a server's fast clock
MOST_SIGNATURES = 10_000


class SigningKey:
    """An Ed25519 private key, with its public half as a JSON Web Key."""

    def __init__(self, file: str | None) -> None:
        self._key = _read_key(file)
        public = {"crv": "Ed25519", "kty": "OKP", "x": _base64url(self._key.public_key().public_bytes_raw())}
        self.id = _base64url(hashlib.sha256(json.dumps(public, separators=(",", ":")).encode()).digest())  # RFC 7638
        self.public_jwk = public | {"kid": self.id, "use": "sig"}

    def sign(self, components: dict[str, str], created: int, seconds: int, **more: str) -> dict[str, str]:
        """Return the headers that sign `components`, whose keys are serialized identifiers (RFC 9421, 2.5)."""
        parameters = f'({" ".join(components)});created={created};keyid="{self.id}";alg="ed25519"'
        parameters += f";expires={created + seconds}" + "".join(f';{name}="{value}"' for name, value in more.items())
        base = "\n".join(
            f"{name}: {value}" for name, value in {**components, '"@signature-params"': parameters}.items()
        )
        signature = b64encode(self._key.sign(base.encode())).decode()
        return {"Signature-Input": f"sig1={parameters}", "Signature": f"sig1=:{signature}:"}


class RequestSigner:
    """Signs requests. A signature covers the authority and not the path, so one serves many requests."""

    def __init__(self, key: SigningKey, agent: str | None) -> None:
        if not agent:
            raise InputError("signing_key_file needs signature_agent, the URL at which sites find the public key")
        self._key, self._agent = key, f'"{agent}"'
        self._signed: dict[str, dict[str, str]] = {}
        self._emptied_at = 0

    def headers_for(self, authority: str) -> dict[str, str]:
        now = int(time.time())
        if not 0 <= now - self._emptied_at < REUSE_SECONDS or len(self._signed) >= MOST_SIGNATURES:
            self._signed, self._emptied_at = {}, now
        if authority not in self._signed:
            components = {'"@authority"': authority, '"signature-agent"': self._agent}
            signature = self._key.sign(components, now, VALID_SECONDS, tag="web-bot-auth")
            self._signed[authority] = {"Signature-Agent": self._agent, **signature}
        return self._signed[authority]


def _read_key(file: str | None) -> Ed25519PrivateKey:
    advice = "To make one, run: openssl genpkey -algorithm ed25519 -out key.pem"
    if not file:
        raise InputError(f"signing needs signing_key_file, the path of a private key. {advice}")
    # A value with no file name extension may be the key itself, given in place of its path.
    name = f"signing_key_file {file!r}" if re.search(r"\.\w+$", file) else "signing_key_file"
    try:
        key = load_pem_private_key(Path(file).read_bytes(), password=None)
    except OSError as error:
        raise InputError(f"{name} is not the path of a readable file: {error.strerror}") from None
    except TypeError:
        raise InputError(f"{name} is encrypted: `openssl pkey` writes a copy without the passphrase") from None
    except (ValueError, UnsupportedAlgorithm):
        raise InputError(f"{name} holds no private key in PEM, and a public key cannot sign. {advice}") from None
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError(f"{name} is not an Ed25519 key. {advice}")
    return key


def _base64url(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")
