"""`roundcrawl keys`."""

import json
import time
from argparse import Namespace

from crawl_cli.output.terminal import say
from crawl_cli.stores import store_of
from roundcrawl.net.signing import SigningKey
from roundcrawl.web.urls import normalize, origin_of

_NAME = "http-message-signatures-directory"


def keys(args: Namespace) -> None:
    """Print the key directory, and say how it has to be served."""
    settings = store_of(args).settings
    key, origin = SigningKey(settings.signing_key_file), origin_of(normalize(settings.signature_agent or "") or "")
    print(json.dumps({"keys": [key.public_jwk]}, indent=2), flush=True)
    say(f"Serve this at {origin}/.well-known/{_NAME}, with these headers:", f"Content-Type: application/{_NAME}+json")
    if origin:
        signature = key.sign({'"@authority";req': origin.partition("://")[2]}, int(time.time()), 365 * 86400, tag=_NAME)
        say(
            *(f"{name}: {value}" for name, value in signature.items()), "The signature has to be renewed within a year."
        )
