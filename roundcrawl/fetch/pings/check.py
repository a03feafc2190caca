"""Reads a ping's key file through the gate. Its URLs count only once that file holds the key."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from roundcrawl.fetch.gate import Gate
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.results import BatchResults
from roundcrawl.fetch.sending.limiter import RequestLimiter
from roundcrawl.fetch.sending.sender import PendingRequest, Refusal, is_transient
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import DAY, Hint, PingState, Purpose, StoredPing, Url
from roundcrawl.policy.admission import Admission
from roundcrawl.policy.ping_backlog import PendingPing, is_half_full
from roundcrawl.settings import Settings
from roundcrawl.web.indexnow import holds_key
from roundcrawl.web.urls import origin_of, url_id

_MAX_KEY_BYTES = 4096
_LEAST_RETRY_SECONDS = 60


class _KeyFile(NamedTuple):
    body: bytes
    read_at: float


class PingCheck:
    def __init__(
        self,
        settings: Settings,
        gate: Gate,
        limiter: RequestLimiter,
        results: BatchResults,
        admission: Admission,
        known: Mapping[str, Url],
    ) -> None:
        """`known` has the pinged URLs that the store knows."""
        self._settings = settings
        self._gate = gate
        self._limiter = limiter
        self._results = results
        self._admission = admission
        self._known = known
        self._key_files: dict[str, _KeyFile] = {}
        self.accepted: list[PendingPing] = []
        self.fills_backlog = False
        self.times_queued: Counter[str] = Counter()  # by URL

    async def check(self, host: HostState, ping: StoredPing) -> None:
        checked = await self._verdict(host, ping)
        self._results.rows.pings[ping.ping_id] = checked
        if checked.state == PingState.ACCEPTED:
            self.accepted.append(PendingPing(ping.host, ping.key, ping.key_url, len(ping.urls)))
            self.fills_backlog = self.fills_backlog or is_half_full(self.accepted, ping.host)
            self.times_queued.update(ping.urls)
            for url in ping.urls:
                self.queue(host, url)

    def queue(self, host: HostState, address: str) -> None:
        now = self._limiter.now()
        url = self._results.latest.get(url_id(address)) or self._known.get(address)
        url = url or Url.new(address, now, depth=1, priority=self._admission.importance(host.name, 1, 0))
        hinted = url.replace(hint=Hint.PING, next_due_at=now)
        self._results.add_url(hinted)
        host.queue.push(hinted)

    async def _verdict(self, host: HostState, ping: StoredPing) -> StoredPing:
        if objection := self._objection(host, ping):
            return _refused(ping, objection)
        file = self._key_files.get(ping.key_url)
        if file is None or (
            not holds_key(file.body, ping.key) and ping.received_at > file.read_at + _LEAST_RETRY_SECONDS
        ):
            answer = await self._gate.fetch(host, PendingRequest(ping.key_url, Purpose.KEY, lambda _: _MAX_KEY_BYTES))
            if isinstance(answer, Refusal):
                detail = f"{answer.reason}: {answer.detail}"
                return _refused(ping, detail) if answer.reason is Reason.ROBOTS else self._put_off(ping, detail)
            if is_transient(answer):
                return self._put_off(ping, answer.detail or f"status {answer.status}")
            body = answer.body if answer.status == 200 else b""
            file = self._key_files[ping.key_url] = _KeyFile(body, self._limiter.now())
        if holds_key(file.body, ping.key):
            return ping.replace(state=PingState.ACCEPTED, next_due_at=None, detail=None)
        return _refused(ping, "the key file does not hold the key")

    def _objection(self, host: HostState, ping: StoredPing) -> str | None:
        """Anybody can name any URL of the host as a key file, and the request for it carries the site's secrets."""
        if not self._admission.covers(host.name):
            return "the host is out of scope"
        key_url = ping.key_url
        is_standard = key_url == f"{origin_of(key_url)}/{ping.key}.txt"  # a pattern for all .txt files does not mean it
        if not is_standard and (reason := self._admission.refusal(key_url, host.name, Purpose.KEY, depth=0, hops=0)):
            return f"the key file may not be fetched: {reason}"
        if self._settings.sends_secrets_to(host.name):
            is_new_origin = host.origins and origin_of(key_url) not in host.origins
            if is_new_origin or "?" in key_url or not key_url.endswith(".txt"):
                return "on a site with credentials, the key file has to be a .txt on a scheme and port that are crawled"
        return None

    def _put_off(self, ping: StoredPing, detail: str) -> StoredPing:
        age = self._limiter.now() - ping.received_at
        if age > DAY:
            return _refused(ping, detail)
        return ping.replace(next_due_at=self._limiter.now() + max(age, _LEAST_RETRY_SECONDS), detail=detail)


def _refused(ping: StoredPing, detail: str) -> StoredPing:
    return ping.replace(state=PingState.REFUSED, next_due_at=None, detail=detail)
