"""Reads a ping's key file through the gate. Its URLs count only once that file holds the key."""

from collections.abc import Mapping

from roundcrawl.fetch.gate import Gate
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.results import BatchResults
from roundcrawl.fetch.sending.limiter import RequestLimiter
from roundcrawl.fetch.sending.sender import PendingRequest, Refusal, is_transient
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import DAY, Hint, PingState, Purpose, StoredPing, Url
from roundcrawl.policy.admission import Admission
from roundcrawl.web.indexnow import holds_key
from roundcrawl.web.urls import url_id

_MAX_KEY_BYTES = 4096
_LEAST_RETRY_SECONDS = 60


class PingCheck:
    def __init__(
        self, gate: Gate, limiter: RequestLimiter, results: BatchResults, admission: Admission, known: Mapping[str, Url]
    ) -> None:
        """`known` has the pinged URLs that the store knows."""
        self._gate = gate
        self._limiter = limiter
        self._results = results
        self._admission = admission
        self._known = known

    async def check(self, host: HostState, ping: StoredPing) -> None:
        checked = await self._verdict(host, ping)
        self._results.rows.pings[ping.ping_id] = checked
        if checked.state == PingState.ACCEPTED:
            for url in ping.urls:
                self._queue(host, url)

    async def _verdict(self, host: HostState, ping: StoredPing) -> StoredPing:
        if not self._admission.covers(host.name):
            return _refused(ping, "the host is out of scope")
        if ping.key_url not in host.key_files:
            answer = await self._gate.fetch(host, PendingRequest(ping.key_url, Purpose.KEY, lambda _: _MAX_KEY_BYTES))
            if isinstance(answer, Refusal):
                detail = f"{answer.reason}: {answer.detail}"
                return _refused(ping, detail) if answer.reason is Reason.ROBOTS else self._put_off(ping, detail)
            if is_transient(answer):
                return self._put_off(ping, answer.detail or f"status {answer.status}")
            host.key_files[ping.key_url] = answer.body if answer.status == 200 else b""
        if holds_key(host.key_files[ping.key_url], ping.key):
            return ping.but(state=PingState.ACCEPTED, next_due_at=None, detail=None)
        return _refused(ping, "the key file does not hold the key")

    def _put_off(self, ping: StoredPing, detail: str) -> StoredPing:
        age = self._limiter.now() - ping.received_at
        if age > DAY:
            return _refused(ping, detail)
        return ping.but(next_due_at=self._limiter.now() + max(age, _LEAST_RETRY_SECONDS), detail=detail)

    def _queue(self, host: HostState, address: str) -> None:
        now = self._limiter.now()
        url = self._results.latest.get(url_id(address)) or self._known.get(address)
        url = url or Url.new(address, now, depth=1, priority=self._admission.importance(host.name, 1, 0))
        hinted = url.but(hint=Hint.PING, next_due_at=now)
        self._results.add_url(hinted)
        host.queue.push(hinted)


def _refused(ping: StoredPing, detail: str) -> StoredPing:
    return ping.but(state=PingState.REFUSED, next_due_at=None, detail=detail)
