"""A client of Chromium's DevTools protocol, whose messages are JSON with a zero byte after each."""

import asyncio
import itertools
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

Message = dict[str, Any]


class BrowserError(Exception):
    """A command failed, or its tab or the whole browser is gone."""


class DevTools:
    """One connection. Each tab has a session on it."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._ids = itertools.count(1)
        self._replies: dict[int, asyncio.Future[Message]] = {}
        self.listeners: dict[str, Callable[[str, Message], None]] = {}  # of the events of each session
        self.reading = asyncio.create_task(self._read(reader))

    def send(self, session: str, method: str, **params: Any) -> int:
        """Send a command, with no wait for its reply. The browser's own session is ""."""
        command = {"id": (number := next(self._ids)), "sessionId": session, "method": method, "params": params}
        if not self._writer.is_closing():
            self._writer.write(json.dumps(command).encode() + b"\0")
        return number

    async def call(self, session: str, method: str, **params: Any) -> Message:
        """Send a command, and return its result."""
        number = self.send(session, method, **params)
        reply = self._replies[number] = asyncio.Future()
        outcomes: list[asyncio.Future[Any]] = [reply, self.reading]
        try:
            await asyncio.wait(outcomes, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._replies[number]
        if not reply.done() or "error" in reply.result():
            raise BrowserError(reply.result()["error"]["message"] if reply.done() else "the browser ended")
        return dict(reply.result()["result"])

    def close(self) -> None:
        """Hang up, which makes the browser exit."""
        self._writer.transport.abort()

    async def _read(self, reader: asyncio.StreamReader) -> None:
        with suppress(EOFError, OSError, asyncio.LimitOverrunError):
            while True:
                message = json.loads((await reader.readuntil(b"\0"))[:-1].decode(errors="replace"))
                if reply := self._replies.get(message.get("id")):
                    reply.set_result(message)
                elif "method" in message and (listener := self.listeners.get(message.get("sessionId"))):
                    listener(message["method"], message["params"])
        for listener in list(self.listeners.values()):
            listener("Inspector.targetCrashed", {})
