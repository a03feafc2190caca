"""Posts an alert to the operator's webhook."""

import json
import urllib.request
from collections.abc import Mapping
from http.client import HTTPException

from roundcrawl.errors import CrawlError

_TIMEOUT_SECONDS = 10


class WebhookError(CrawlError):
    """The webhook has not taken the alert. The message leaves out its URL, which is often a secret."""


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    """urllib would follow with a GET that has no body, and call that a success."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def post(url: str, alert: Mapping[str, object]) -> None:
    request = urllib.request.Request(url, json.dumps(alert).encode(), {"Content-Type": "application/json"})
    try:
        urllib.request.build_opener(_NoRedirect).open(request, timeout=_TIMEOUT_SECONDS).close()
    except OSError as error:
        raise WebhookError(str(error)) from None
    except (HTTPException, ValueError) as error:
        raise WebhookError(type(error).__name__) from None
