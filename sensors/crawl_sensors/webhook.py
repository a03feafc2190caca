"""Posts an alert to the operator's webhook."""

import json
import urllib.request
from base64 import b64encode
from collections.abc import Mapping
from http.client import HTTPException
from urllib.parse import unquote_to_bytes, urlsplit

from roundcrawl.errors import CrawlError

_TIMEOUT_SECONDS = 10


class WebhookError(CrawlError):
    """The webhook has not taken the alert. The message leaves out its URL, which is often a secret."""


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    """urllib would follow with a GET that has no body, and call that a success."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def post(url: str, alert: Mapping[str, object]) -> None:
    """Post `alert` as JSON, and raise WebhookError unless the webhook takes it."""
    parts, headers = urlsplit(url), {"Content-Type": "application/json"}
    if parts.username is not None:  # which urllib would take for a part of the host's name
        credentials = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
        headers["Authorization"] = f"Basic {b64encode(credentials).decode()}"
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    request = urllib.request.Request(url, json.dumps(alert).encode(), headers)
    try:
        urllib.request.build_opener(_NoRedirect).open(request, timeout=_TIMEOUT_SECONDS).close()
    except OSError as error:
        raise WebhookError(str(error)) from None
    except (HTTPException, ValueError) as error:
        raise WebhookError(type(error).__name__) from None
