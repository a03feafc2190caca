"""Refuses the requests that a page of another site makes a browser send. Dagster's web server obeys them all."""

import ipaddress
from collections.abc import Collection
from urllib.parse import unquote_plus, urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose


class SameOriginGuard:
    """ASGI middleware. `own_names` are the machine's, and `allowed_names` those at which a proxy serves the UI."""

    def __init__(self, app: ASGIApp, own_names: Collection[str], allowed_names: Collection[str]) -> None:
        self._app = app
        self._allowed_names = {_name_in(f"//{name}") for name in allowed_names} - {""}
        self._names = self._allowed_names | {name.lower() for name in own_names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unframed(message: Message) -> None:
            if message["type"] == "http.response.start":  # in a frame, another site could steer the user's clicks
                message["headers"] = [*message.get("headers", ()), (b"x-frame-options", b"SAMEORIGIN")]
            await send(message)

        if scope["type"] == "lifespan" or not (refusal := self._refusal(scope)):
            await self._app(scope, receive, send_unframed)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)  # before the handshake, this is a 403
        else:
            await PlainTextResponse(refusal, 403)(scope, receive, send)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        # Another site can point a name of its own at this machine (DNS rebinding). It cannot do so with an address.
        if (name := _name_in(f"//{host}")) not in self._names and not _is_address(name):
            return "The UI does not answer to this host name. If the name is yours, give it to `ui --allow-host`."
        if origin not in (None, f"http://{host}", f"https://{host}") and _name_in(origin) not in self._allowed_names:
            return "The UI takes no request from another site. Behind a proxy, give its name to `ui --allow-host`."
        if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return "The UI takes no request from another site. To open this page, enter its address in the address bar."
        # Over plain HTTP to any host but loopback, a browser's GET has neither header. Its POST always has an Origin.
        is_graphql_get = scope.get("method") != "POST" and "graphql" in scope["path"]
        if is_graphql_get and "mutation" in unquote_plus(scope["query_string"].decode("latin-1")):
            return "Send a mutation by POST."
        return None


def _name_in(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
