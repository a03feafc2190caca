"""TLS as browsers speak it. Certificates are always checked."""

import ssl
from functools import cache
from pathlib import Path

import certifi

from roundcrawl.errors import InputError

# What Chromium and Firefox still offer in TLS 1.2, and Python does not. They come last, so only a server that has
# nothing better picks one.
_OLDER_CIPHERS = (
    "ECDHE-ECDSA-AES128-SHA:ECDHE-ECDSA-AES256-SHA:ECDHE-RSA-AES128-SHA:ECDHE-RSA-AES256-SHA:"
    "AES128-GCM-SHA256:AES256-GCM-SHA384:AES128-SHA:AES256-SHA"
)
_LEGACY_SERVER_CONNECT = 0x4  # OpenSSL's option, which has a name in `ssl` only from Python 3.12
_NO_ISSUER = (2, 20, 21)  # OpenSSL's X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT, ..._LOCALLY, ..._VERIFY_LEAF_SIGNATURE


@cache
def tls_context(ca_file: str | None) -> ssl.SSLContext:
    """Return a context that trusts the usual certificate authorities, and those in `ca_file`."""
    context = ssl.create_default_context(cafile=None if _has_system_bundle() else certifi.where())
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # on from Python 3.13, and stricter than browsers
    # Like browsers, read a server that lacks RFC 5746. Its certificate is checked as ever.
    context.options |= _LEGACY_SERVER_CONNECT
    context.set_alpn_protocols(["http/1.1"])
    usual = [cipher["name"] for cipher in context.get_ciphers()]
    context.set_ciphers(":".join([f"@SECLEVEL={context.security_level}", *usual, _OLDER_CIPHERS]))
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


def check_ca_file(ca_file: str) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(ca_file)
    except OSError as error:
        raise InputError(f"ca_file {ca_file!r} is not a readable file of PEM certificates: {error}") from error


def describe_refusal(name: str, error: ssl.SSLCertVerificationError) -> str:
    cause = error.verify_message
    if error.verify_code in _NO_ISSUER:
        cause = "the server does not send the intermediate certificate of its issuer, or the issuer is a private one"
    return f"the certificate of {name} is refused: {cause}"


def _has_system_bundle() -> bool:
    paths = ssl.get_default_verify_paths()
    return bool(paths.cafile or (paths.capath and any(Path(paths.capath).glob("*.0"))))
