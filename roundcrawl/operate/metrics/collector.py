"""Answers a scrape from the store's manifests, so counters outlive any process and cover every worker."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from roundcrawl.errors import CrawlError
from roundcrawl.model.traffic import LATENCY_BOUNDS, OUTCOME_PREFIX
from roundcrawl.rounds.stall import has_work
from roundcrawl.store.manifests import Commit
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.store import Store

_GAUGES = {
    "queued_urls": "URLs that were due at the last commit.",
    "documents": "Documents at the last commit.",
    "held_hosts": "Hosts with held pages at the last commit.",
    "parked_hosts": "Parked hosts at the last commit.",
    "overdue_hot_pages": "Hot pages that had not been checked for an hour at the last commit.",
    "last_commit_timestamp_seconds": "When the last committed round ended; 0 before the first.",
    "work_due": "1 if a round is open or should be, and 0 if the crawl is idle or paused.",
}


class StoreCollector:
    """A collector of one store's metrics. It gives none while the store is missing or cannot be read."""

    def __init__(self, store: Store) -> None:
        self._store = Store(store.blobs, store.settings)
        self._round: OpenRound | None = None  # which remembers the checkpoints that it has read

    def collect(self) -> list[Metric]:
        with suppress(CrawlError):
            while True:
                head = self._store.head()
                metrics = list(self._read(head))
                if self._store.head().round == head.round:  # or its checkpoints may have been cleared away meanwhile
                    return metrics
        return []

    def _read(self, head: Commit) -> Iterator[Metric]:
        labels = {"store": self._store.blobs.location}
        values = {} if head.traffic is None else dict.fromkeys(_GAUGES, 0.0) | head.gauges
        values["last_commit_timestamp_seconds"] = head.clock_at or head.last_fetch_at or 0
        values["work_due"] = has_work(self._store, head, time.time())
        for name, value in values.items():
            gauge = GaugeMetricFamily(f"roundcrawl_{name}", _GAUGES[name])
            gauge.add_sample(gauge.name, labels, value)
            yield gauge
        if head.traffic is not None:
            traffic = Counter(head.traffic)
            if head.plan:
                round_ = self._round if self._round and self._round.head == head else OpenRound(self._store, head)
                self._round = round_
                traffic += round_.traffic()
            yield from _traffic_metrics(traffic, labels["store"])


def _traffic_metrics(traffic: Counter[str], store: str) -> list[Metric]:
    requests = CounterMetricFamily("roundcrawl_requests", "Requests, by status or error.", labels=["store", "outcome"])
    for key in sorted({f"{OUTCOME_PREFIX}200", *traffic}):
        if key.startswith(OUTCOME_PREFIX):
            requests.add_metric([store, key.removeprefix(OUTCOME_PREFIX)], traffic[key])
    received = CounterMetricFamily("roundcrawl_received_bytes", "Bytes of bodies, as sent.", labels=["store"])
    received.add_metric([store], traffic["bytes"])
    latency = HistogramMetricFamily("roundcrawl_request_duration_seconds", "Time to the body's end.", labels=["store"])
    counts = accumulate(traffic[f"within {bound}"] for bound in LATENCY_BOUNDS)
    buckets = list(zip([*map(str, LATENCY_BOUNDS[:-1]), "+Inf"], counts, strict=True))
    latency.add_metric([store], buckets, traffic["milliseconds"] / 1000)
    return [requests, received, latency]
