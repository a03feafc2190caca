"""A batch's dealings with the store: its checkpoints, and word of the other batches."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from roundcrawl.fetch.pings.versions import last_versions, pinged_ids
from roundcrawl.fetch.results import Rows
from roundcrawl.model.failures import has_failed
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import Host, Outlinks, Purpose, StoredPing, Url
from roundcrawl.store import parquet, schema
from roundcrawl.store.arrow import to_batches, to_records
from roundcrawl.store.database import database
from roundcrawl.store.manifests import DataFile, Output, Stage, files_of
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.seeds import admission_for, seed_files
from roundcrawl.store.store import Store
from roundcrawl.web.urls import host_of

_WORST_HOSTS = 10
_MOST_OTHER_SHARDS = 3  # whose URLs one look for new links reads; a sample will do
_FIRST_LOOK = 50  # links, among which one is most often new
_LINKS_WAIT = "links_wait"


@dataclass(frozen=True)
class BatchEnd:
    """All that a batch has come to, over its checkpoints."""

    urls: Mapping[int, Url]
    hosts: Mapping[str, Host]
    files: Sequence[DataFile]  # of the other tables
    pinged: Collection[int]  # the ids of URLs, which need not have been chosen for the batch


class Checkpoints:
    """Each checkpoint adds rows. The final one names them all, with one row for each URL, host and ping."""

    def __init__(self, round_: OpenRound, shards: Sequence[int], leased: Store) -> None:
        self._round = round_
        self._store = round_.store
        self._leased = leased
        self.has_leases = leased.has_leases
        self._started_at = time.time()
        series = round_.series(Stage.FETCH, shards)
        self._adding = threading.Lock()  # a ping may have a shard claimed while a checkpoint is written
        self._series = {shard: series.get(shard, []) for shard in shards}
        self.crashed = {shard for shard in shards if self._series[shard]}
        self.urls: dict[int, Url] = {}
        self.hosts: dict[str, Host] = {}
        self.pings: dict[str, StoredPing] = {}
        self._recall(round_.files(Stage.FRONTIER, schema.PINGS, shards))
        for shard in shards:
            self._recall([file for output in self._series[shard] for file in output.files])

    def claim(self, shards: Iterable[int]) -> None:
        """Before the first request: fence off any earlier holder, and leave word that requests may have been sent."""
        for shard in shards:
            self._add(shard, Output(started_at=self._started_at, finished_at=time.time(), is_final=False))

    def save(self, rows: Rows) -> None:
        files = [*self._take(rows), *self._write_state(rows.urls, rows.hosts, rows.pings)]
        self._add_outputs(rows, files, is_final=False)

    def finish(self, rows: Rows, review: Callable[[BatchEnd], BatchEnd]) -> None:
        """The final checkpoint, with what `review` leaves of the whole batch."""
        outputs = (output for series in self._series.values() for output in series)
        earlier = [file for output in outputs for file in output.files if not schema.TABLES[file.table].key]
        files = [*earlier, *self._take(rows)]
        pinged = pinged_ids(self.pings.values()) & self.urls.keys()
        # The review needs the text of a page that says noindex, to tell the owner's word from a stand-in.
        judged = {key for key in pinged if self.urls[key].content_hash or self.urls[key].reason == Reason.NOINDEX}
        end = review(BatchEnd(self.urls, self.hosts, last_versions(self._round, files, pinged, judged), pinged))
        files = last_versions(self._round, end.files, {key for key in judged if not end.urls[key].content_hash}, ())
        self._add_outputs(rows, [*files, *self._write_state(end.urls, end.hosts, self.pings)], is_final=True)

    def links_wait(self, foreign: Mapping[str, Outlinks]) -> bool:
        is_alone = len(self._series) == self._round.head.shards
        if not is_alone and self._round.shared(_LINKS_WAIT):
            return True
        found = bool(foreign) and self._any_is_new(foreign)
        if found and not is_alone:
            self._round.share(_LINKS_WAIT, Output(started_at=self._started_at, finished_at=time.time()))
        return found

    def _any_is_new(self, foreign: Mapping[str, Outlinks]) -> bool:
        owners = {url: self._shard(host_of(url)) for url in foreign}
        others = Counter(shard for shard in owners.values() if shard not in self._series)
        shards = {*self._series, *dict(others.most_common(_MOST_OTHER_SHARDS))}.intersection(owners.values())
        foreign = {url: links for url, links in foreign.items() if owners[url] in shards}
        with database(self._store) as db:
            admission = admission_for(db, seed_files(self._round, shards), map(host_of, foreign))
            admitted = [
                url
                for url, links in foreign.items()
                if not admission.refusal(url, host_of(url), links.target_purpose, links.target_depth, links.target_hops)
            ]
            files = self._round.head.files_of(schema.URLS, shards)
            for some in filter(None, (admitted[:_FIRST_LOOK], admitted[_FIRST_LOOK:])):
                known = db.current(schema.URLS, files, only=db.url_ids(some))
                if db.value("SELECT count(url_id) FROM known", known=known) < len(some):
                    return True
            return False

    def _take(self, rows: Rows) -> list[DataFile]:
        """Note the state in `rows`, and write the rest."""
        self.urls |= rows.urls
        self.hosts |= rows.hosts
        self.pings |= rows.pings
        return [
            *self._write(schema.FETCHES, rows.fetches, owner=lambda row: row["owner"]),
            *self._write(schema.RESPONSES, rows.responses),
            *self._write(schema.PAGES, rows.pages),
            *self._write(schema.OUTLINKS, rows.outlinks),
        ]

    def _write_state(
        self, urls: Mapping[int, Url], hosts: Mapping[str, Host], pings: Mapping[str, StoredPing]
    ) -> list[DataFile]:
        return [
            *self._write(schema.URLS, list(urls.values())),
            *self._write(schema.HOSTS, list(hosts.values())),
            *self._write(schema.PINGS, list(pings.values())),
        ]

    def _add_outputs(self, rows: Rows, written: Sequence[DataFile], *, is_final: bool) -> None:
        files, fetches = parquet.by_shard(written), defaultdict(list)
        for fetch in rows.fetches:
            fetches[self._shard(fetch["owner"])].append(fetch)
        for shard in self._series:
            if files[shard] or is_final:
                self._add(shard, self._output(shard, files[shard], fetches[shard], is_final))

    def _recall(self, files: Sequence[DataFile]) -> None:
        def read(table: schema.Table, kind: Any) -> list[Any]:
            own = files_of(table, files)
            return to_records(kind, parquet.read(self._store, table, own)) if own else []

        self.urls |= {url.url_id: url for url in read(schema.URLS, Url)}
        self.hosts |= {host.host: host for host in read(schema.HOSTS, Host)}
        self.pings |= {ping.ping_id: ping for ping in read(schema.PINGS, StoredPing)}

    def _shard(self, host: str) -> int:
        return self._round.shard_of(host)

    def _write(
        self, table: schema.Table, rows: Sequence[Any], owner: Callable[[Any], str] | None = None
    ) -> list[DataFile]:
        owner = owner or (lambda row: row["host"] if isinstance(row, dict) else row.host)
        number, files = self._round.number, []
        shards = defaultdict(list)
        for row in rows:
            shards[self._shard(owner(row))].append(row)
        for shard, own in shards.items():
            batches = to_batches(table, own, shard=shard, round=number, fetched_round=number)
            files += parquet.write(self._store, table, batches, number, by_shard=True)
        return files

    def _output(self, shard: int, files: list[DataFile], fetches: Sequence[dict[str, Any]], is_final: bool) -> Output:
        failed = [fetch["host"] for fetch in fetches if has_failed(fetch["purpose"], fetch["status"], fetch["error"])]
        pages = [fetch for fetch in fetches if fetch["purpose"] == Purpose.PAGE and fetch["method"] == "GET"]
        counts = Counter(
            rows=len(fetches),
            pages=sum(fetch["status"] in (200, 203, 304) and not fetch["error"] for fetch in pages),
            bytes=sum(fetch["wire_bytes"] for fetch in fetches),
            errors=len(failed),
        )
        worst, started_at = Counter(failed), self._started_at
        for earlier in reversed(self._series[shard]) if is_final else ():
            counts.update(earlier.counts)
            worst.update(earlier.worst_hosts)
            started_at = earlier.started_at
        counts["parsed"] = sum(file.rows for file in files_of(schema.PAGES, files))
        return Output(
            files=files,
            counts=counts,
            worst_hosts=dict(worst.most_common(_WORST_HOSTS)),
            started_at=started_at,
            finished_at=time.time(),
            is_final=is_final,
        )

    def _add(self, shard: int, output: Output) -> None:
        self._leased.check_leases()
        with self._adding:
            self._round.add_checkpoint(shard, len(self._series[shard]), output)
            self._series[shard].append(output)
