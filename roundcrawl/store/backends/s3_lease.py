"""Leases on S3: a small file that its holder keeps rewriting, and that only conditional writes change.

Every write has new content, and so a new ETag. A holder counts its lease from before it sent its last good write,
and stops short of the full term. A taker counts from after it first saw that write, and waits the full term. So the
holder has stopped before the taker starts, and no two clocks are ever compared.

A holder that could not renew in time pauses. If a later write of its own succeeds, nobody has taken over.
"""

import json
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from roundcrawl.errors import LeaseLostError, StoreError
from roundcrawl.store.backends.blobs import LEASES, Lease
from roundcrawl.store.backends.s3_bucket import Bucket

_TRUSTED_SHARE = 0.8  # The rest of the term is for clock drift, and for what the holder does right after a check.
_BEATS_PER_TERM = 5
_IDLE_TERM_SECONDS = 60
_RELEASE_WAIT_SECONDS = 3
_DATE_ROUNDING_SECONDS = 1


@dataclass(frozen=True)
class _Record:
    holder: str | None
    term_seconds: float
    etag: str
    age_seconds: float


class S3Leases:
    """Takes the leases of one store, and remembers since when each has been unchanged."""

    def __init__(self, bucket: Bucket, term_seconds: float) -> None:
        self._bucket, self._term_seconds = bucket, term_seconds
        self._first_seen: dict[str, tuple[str, float]] = {}
        self._lock = threading.Lock()

    def try_lease(self, name: str) -> Lease | None:
        """Take the lease if it is free or has not been renewed for a whole term. Otherwise return None."""
        record = _read(self._bucket, LEASES + name)
        if record and self._is_held(name, record):
            return None
        lease = _RenewedLease(self._bucket, LEASES + name, self._term_seconds)
        return lease if lease.take(record.etag if record else None) else None

    def is_leased(self, name: str) -> bool:
        """One look has to do here, so the age that the service reports counts too. It never decides a takeover."""
        record = _read(self._bucket, LEASES + name)
        if record is None or not self._is_held(name, record):
            return False
        return record.age_seconds <= record.term_seconds + _DATE_ROUNDING_SECONDS

    def _is_held(self, name: str, record: _Record) -> bool:
        with self._lock:
            if name not in self._first_seen or self._first_seen[name][0] != record.etag:
                self._first_seen[name] = (record.etag, time.monotonic())
            unchanged_seconds = time.monotonic() - self._first_seen[name][1]
        return record.holder is not None and unchanged_seconds < record.term_seconds


class _RenewedLease(Lease):
    def __init__(self, bucket: Bucket, key: str, term_seconds: float) -> None:
        self._bucket, self._key, self._term_seconds = bucket, key, term_seconds
        self._outage_seconds = bucket.outages.seconds
        self._holder = uuid.uuid4().hex
        self._etag: str | None = None
        self._renewed_at = self._needed_since = _now()
        self._is_idle = False
        self._last_failure = "this process was paused, or S3 stalled"
        self._why_lost = ""
        self._wake = threading.Event()
        self._lock = threading.Lock()

    def take(self, etag: str | None) -> bool:
        self._etag = self._bucket.put_if(self._key, self._content(self._holder), etag)
        if self._etag is None:
            return False
        self._bucket = self._bucket.impatient()  # the next beat is the next attempt
        if not self._is_live():
            self.release()
            return False
        threading.Thread(target=self._beat, name=f"heartbeat of {self._key}", daemon=True).start()
        return True

    def is_certain(self) -> bool:
        if not self._is_live():
            raise LeaseLostError(f"the lease {self._bucket.url(self._key)} is no longer held: {self._why_lost}")
        return _seconds_since(self._renewed_at) < self._term_seconds * _TRUSTED_SHARE

    @contextmanager
    def idle(self) -> Iterator[None]:
        self._is_idle = True
        try:
            yield
        finally:
            self._needed_since, self._is_idle = _now(), False
            self._wake.set()

    def release(self) -> None:
        self._end("it was released")
        # If S3 stalls, the lease is left to run out, so that stopping stays quick.
        writer = threading.Thread(target=self._write, args=(None,), daemon=True)
        writer.start()
        writer.join(_RELEASE_WAIT_SECONDS)

    def _is_live(self) -> bool:
        elapsed = min(_seconds_since(self._renewed_at), _seconds_since(self._needed_since))
        if not self._is_idle and elapsed >= self._term_seconds * _TRUSTED_SHARE + self._outage_seconds:
            self._end(f"it was not renewed in time ({self._last_failure})")
        return not self._why_lost

    def _end(self, why: str) -> None:
        self._why_lost = self._why_lost or why
        self._wake.set()

    def _beat(self) -> None:
        pause = self._term_seconds / _BEATS_PER_TERM
        while True:
            self._wake.wait(pause)
            self._wake.clear()
            if not self._is_live():
                return
            pause = self._term() / (2 if self._is_idle else _BEATS_PER_TERM)
            # A thread each, so that one stalled request does not hold up the next.
            threading.Thread(target=self._renew, daemon=True).start()

    def _term(self) -> float:
        """What takers are told. The holder itself never counts on more than the usual term."""
        return max(self._term_seconds, _IDLE_TERM_SECONDS) if self._is_idle else self._term_seconds

    def _renew(self) -> None:
        sent_at = _now()
        if self._write(self._holder):
            with self._lock:
                if self._is_live():
                    self._renewed_at = max(self._renewed_at, sent_at)

    def _write(self, holder: str | None) -> bool:
        try:
            for _ in range(_BEATS_PER_TERM):
                if etag := self._bucket.put_if(self._key, self._content(holder), self._etag):
                    self._etag = etag
                    return True
                record = _read(self._bucket, self._key)
                if record is None or record.holder != self._holder:
                    self._end("another process took it over")
                    break
                self._etag = record.etag  # A write of our own, whose answer is late or lost.
        except StoreError as error:
            self._last_failure = str(error)
        return False

    def _content(self, holder: str | None) -> bytes:
        return json.dumps({"holder": holder, "term_seconds": self._term(), "nonce": uuid.uuid4().hex}).encode()


def _read(bucket: Bucket, key: str) -> _Record | None:
    download = bucket.get(key)
    if download is None:
        return None
    with suppress(ValueError, KeyError, TypeError):
        fields = json.loads(download.data)
        return _Record(fields["holder"], float(fields["term_seconds"]), download.etag, download.age_seconds)
    raise StoreError(f"{bucket.url(key)} is damaged: delete it while no crawl is running")


def _seconds_since(moment: tuple[float, float]) -> float:
    return max(now - then for now, then in zip(_now(), moment, strict=True))


def _now() -> tuple[float, float]:
    """Both clocks, as the monotonic one stands still while the machine sleeps, and the other can be set back."""
    return time.monotonic(), time.time()
