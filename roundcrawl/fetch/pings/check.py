"""Reads a ping's key file through the gate. Its URLs count only once that file contains the key."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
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
from roundcrawl.web.indexnow import contains_key
from roundcrawl.web.urls import origin_of, url_id

_MAX_KEY_BYTES = 4096
_LEAST_RETRY_SECONDS = 60


class _KeyFile(NamedTuple):
    body: bytes
    read_at: float


@dataclass(eq=False)
class PingCheck:
    settings: Settings
    gate: Gate
    limiter: RequestLimiter
    results: BatchResults
    admission: Admission
    known: Mapping[str, Url]  # the pinged URLs that the store knows

    def __post_init__(self) -> None:
        self._key_files: dict[str, _KeyFile] = {}
        self.accepted: list[PendingPing] = []
        self.fills_backlog = False
        self.times_queued: Counter[str] = Counter()  # by URL

    async def check(self, host: HostState, ping: StoredPing) -> None:
        """Accept, refuse or put off a ping, and queue its URLs if it is accepted."""
        checked = await self._verdict(host, ping)
        self.results.rows.pings[ping.ping_id] = checked
        if checked.state == PingState.ACCEPTED:
            self.accepted.append(PendingPing(ping.host, ping.key, ping.key_url, len(ping.urls)))
            self.fills_backlog = self.fills_backlog or is_half_full(self.accepted, ping.host)
            self.times_queued.update(ping.urls)
            for url in ping.urls:
                self.queue(host, url)

    def queue(self, host: HostState, address: str) -> None:
        now = self.limiter.now()
        url = self.results.latest.get(url_id(address)) or self.known.get(address)
        if url is None or url.purpose == Purpose.CHECK:
            url = Url.new(address, now, depth=1, priority=self.admission.importance(host.name, 1, 0))
        hinted = url.replace(hint=Hint.PING, next_due_at=now)
        self.results.add_url(hinted)
        host.queue.push(hinted)

    async def _verdict(self, host: HostState, ping: StoredPing) -> StoredPing:
        if objection := self._key_file_problem(host, ping):
            return _refused(ping, objection)
        file = self._key_files.get(ping.key_url)
        if file is None or (
            not contains_key(file.body, ping.key) and ping.received_at > file.read_at + _LEAST_RETRY_SECONDS
        ):
            answer = await self.gate.fetch(host, PendingRequest(ping.key_url, Purpose.KEY, lambda _: _MAX_KEY_BYTES))
            if isinstance(answer, Refusal):
                detail = f"{answer.reason}: {answer.detail}"
                return _refused(ping, detail) if answer.reason is Reason.ROBOTS else self._put_off(ping, detail)
            if is_transient(answer):
                return self._put_off(ping, answer.detail or f"status {answer.status}")
            body = answer.body if answer.status == 200 else b""
            file = self._key_files[ping.key_url] = _KeyFile(body, self.limiter.now())
        if contains_key(file.body, ping.key):
            return ping.replace(state=PingState.ACCEPTED, next_due_at=None, detail=None)
        return _refused(ping, "the key file does not hold the key")

    def _key_file_problem(self, host: HostState, ping: StoredPing) -> str | None:
        """Return why the key file may not be fetched. Anybody can name one, and its request has the site's secrets."""
        if not self.admission.covers(host.name):
            return "the host is out of scope"
        key_url = ping.key_url
        is_standard = key_url == f"{origin_of(key_url)}/{ping.key}.txt"  # which exclude patterns do not apply to
        if not is_standard and (reason := self.admission.refusal(key_url, host.name, Purpose.KEY, depth=0, hops=0)):
            return f"the key file may not be fetched: {reason}"
        if self.settings.sends_secrets_to(host.name):
            is_new_origin = host.origins and origin_of(key_url) not in host.origins
            if is_new_origin or "?" in key_url or not key_url.endswith(".txt"):
                return "on a site with credentials, the key file has to be a .txt on a scheme and port that are crawled"
        return None

    def _put_off(self, ping: StoredPing, detail: str) -> StoredPing:
        age = self.limiter.now() - ping.received_at
        if age > DAY:
            return _refused(ping, detail)
        return ping.replace(next_due_at=self.limiter.now() + max(age, _LEAST_RETRY_SECONDS), detail=detail)


def _refused(ping: StoredPing, detail: str) -> StoredPing:
    return ping.replace(state=PingState.REFUSED, next_due_at=None, detail=detail)
