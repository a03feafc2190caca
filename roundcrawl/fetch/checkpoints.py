"""A batch's dealings with the store: its checkpoints, and word of the other batches."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from roundcrawl.fetch.results import Rows
from roundcrawl.fetch.versions import keep_last_versions, keep_used_bodies
from roundcrawl.model.failures import has_failed
from roundcrawl.model.records import Host, Outlinks, PingState, Purpose, StoredPing, Url
from roundcrawl.model.renders import Render, RenderState
from roundcrawl.model.traffic import sum_traffic
from roundcrawl.net.exchange import Response
from roundcrawl.store import parquet, schema
from roundcrawl.store.arrow import to_batches, to_records
from roundcrawl.store.candidates import Candidates
from roundcrawl.store.database import database
from roundcrawl.store.manifests import DataFile, Output, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.seeds import admission_for, seeds_so_far
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.store import Store
from roundcrawl.web.urls import host_of, route_of, url_id

_WORST_HOSTS = 10
_MOST_OTHER_SHARDS = 3  # whose URLs one look for new links reads; a sample will do
_FIRST_LOOK = 50  # links, among which one is most often new
_LINKS_WAIT = "links_wait"


@dataclass(frozen=True)
class BatchEnd:
    """All that a batch has come to, over its checkpoints."""

    urls: Mapping[int, Url]
    hosts: Mapping[str, Host]
    candidates: Candidates  # its bodies, pages and links, of which a review may reject some
    pinged: Collection[int]  # the ids of URLs, which need not have been chosen for the batch
    holds: Sequence[DataFile] = ()  # written by the review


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
        self.crashed = {shard for shard in shards if self._series[shard] and round_.plan.fetching}
        self.urls: dict[int, Url] = {}
        self.hosts: dict[str, Host] = {}
        self.pings: dict[str, StoredPing] = {}
        self._renders: dict[int, Render] = {}
        self._files: set[int] = set()  # the URLs whose bodies may have been stored before they were parsed
        self._recall(round_.files(Stage.FRONTIER, schema.PINGS, shards))
        for shard in shards:
            self._recall([file for output in self._series[shard] for file in output.files])

    def claim(self, shards: Iterable[int]) -> None:
        """Before the first request: fence off any earlier holder, and leave word that requests may have been sent."""
        for shard in shards:
            self._add(shard, Output(started_at=self._started_at, finished_at=time.time(), is_final=False))

    def save(self, rows: Rows) -> None:
        """Write a checkpoint with what the batch has gathered since the last one."""
        files = [*self._take(rows), *self._write_state(rows.urls, rows.hosts, rows.pings, rows.renders)]
        self._add_outputs(rows, files, is_final=False)

    def finish(self, rows: Rows, review: Callable[[BatchEnd], BatchEnd]) -> None:
        """Write the final checkpoint, with the verdicts of `review` on the whole batch.

        The round commits this stage's bodies, so they are published here. Pages and links stay candidates.
        """
        files = [*(file for file in self._saved_files() if not schema.TABLES[file.table].key), *self._take(rows)]
        batch = Candidates(self._round, files)
        accepted = (ping for ping in self.pings.values() if ping.state == PingState.ACCEPTED)
        pinged = {url_id(url) for ping in accepted for url in ping.urls} & self.urls.keys()
        keep_last_versions(batch, self.urls, pinged)
        keep_used_bodies(batch, self.urls, pinged | (self._files & self.urls.keys()))
        end = review(BatchEnd(self.urls, self.hosts, batch, pinged))
        batch.reject(schema.PAGES, [key for key in pinged if not end.urls[key].content_hash])
        batch.reject_as_in(schema.RENDERED, schema.RESPONSES)
        files = [file for file in files if file.table not in (schema.RESPONSES.name, schema.RENDERED.name)]
        files += [*batch.publish(schema.RESPONSES), *batch.publish(schema.RENDERED)]
        files += batch.record_rejections(schema.PAGES, schema.OUTLINKS)
        files += [*end.holds, *self._write_state(end.urls, end.hosts, self.pings, self._renders)]
        self._add_outputs(rows, files, is_final=True, rejected_pages=batch.count_rejected(schema.PAGES))

    def unparsed_files(self) -> list[tuple[Url, Response, float]]:
        """Return the files that a crashed batch had stored but not parsed, each with the time of its request."""
        found = {}
        waiting = [key for key in self._files if key in self.urls and self.urls[key].purpose == Purpose.PAGE]
        ids = pa.array([key for key in waiting if (self.urls[key].next_due_at or 0) <= time.time()], pa.uint64())
        for batch in parquet.batches(self._store, schema.RESPONSES, self._saved_files(), url_ids=ids) if ids else ():
            for row, microseconds in zip(batch.to_pylist(), batch["fetched_at"].cast(pa.int64()), strict=True):
                url, at = self.urls[row["url_id"]], microseconds.as_py() / 1e6
                if at > (url.last_fetched_at or 0) and at >= (url.next_due_at or 0):  # a later ping outdates it
                    found[url.url_id] = url, Response.from_row(row), at
        return list(found.values())

    def tables(self) -> Snapshot:
        """Return the committed tables of the batch's shards, with what it has saved so far."""
        return self._round.committed(list(self._series)).plus(self._saved_files())

    def _saved_files(self) -> list[DataFile]:
        return [file for series in self._series.values() for output in series for file in output.files]

    def links_wait(self, foreign: Mapping[str, Outlinks]) -> bool:
        """Return whether this batch or another has found new links that only the next round can follow."""
        is_alone = len(self._series) == self._round.head.shards
        if not is_alone and self._round.shared(_LINKS_WAIT):
            return True
        found = bool(foreign) and self._any_is_new(foreign)
        if found and not is_alone:
            self._round.share(_LINKS_WAIT, Output(started_at=self._started_at, finished_at=time.time()))
        return found

    def _any_is_new(self, foreign: Mapping[str, Outlinks]) -> bool:
        owners = {url: self._round.shard_of(host_of(url)) for url in foreign}
        others = Counter(shard for shard in owners.values() if shard not in self._series)
        shards = {*self._series, *dict(others.most_common(_MOST_OTHER_SHARDS))}.intersection(owners.values())
        foreign = {url: links for url, links in foreign.items() if owners[url] in shards}
        with database(self._store) as db:
            admission = admission_for(db, seeds_so_far(self._round, shards), map(host_of, foreign))
            admitted = [url for url, links in foreign.items() if admission.admits_link(url, host_of(url), links)]
            for some in filter(None, (admitted[:_FIRST_LOOK], admitted[_FIRST_LOOK:])):
                known = db.current(schema.URLS, self._round.committed(shards), only=db.url_ids(some))
                if db.value("SELECT count(url_id) FROM known", known=known) < len(some):
                    return True
            return False

    def _take(self, rows: Rows) -> list[DataFile]:
        """Note the state in `rows`, and write the rest."""
        self.urls |= rows.urls
        self.hosts |= rows.hosts
        self.pings |= rows.pings
        self._renders |= rows.renders
        self._note_files(rows.responses)
        return [
            *self._write(schema.FETCHES, rows.fetches),
            *self._write(schema.RESPONSES, rows.responses),
            *self._write(schema.RENDERED, rows.rendered),
            *self._write(schema.RESOURCES, rows.resources),
            *self._write(schema.PAGES, rows.pages),
            *self._write(schema.OUTLINKS, rows.outlinks),
        ]

    def _write_state(
        self,
        urls: Mapping[int, Url],
        hosts: Mapping[str, Host],
        pings: Mapping[str, StoredPing],
        renders: Mapping[int, Render],
    ) -> list[DataFile]:
        return [
            *self._write(schema.URLS, list(urls.values())),
            *self._write(schema.HOSTS, list(hosts.values())),
            *self._write(schema.PINGS, list(pings.values())),
            *self._write(schema.RENDERS, sorted(renders.values(), key=lambda render: (render.host, render.url_id))),
        ]

    def _add_outputs(
        self, rows: Rows, written: Sequence[DataFile], *, is_final: bool, rejected_pages: Counter[int] | None = None
    ) -> None:
        files, fetches = parquet.by_shard(written), defaultdict(list)
        for fetch in rows.fetches:
            fetches[self._round.shard_of(fetch["owner"])].append(fetch)
        for shard in self._series:
            if files[shard] or is_final:
                parsed = Snapshot.of(files[shard]).count(schema.PAGES) - (rejected_pages or Counter())[shard]
                self._add(shard, self._output(shard, files[shard], fetches[shard], parsed, is_final))

    def _recall(self, files: Sequence[DataFile]) -> None:
        def read(table: schema.Table, kind: Any) -> list[Any]:
            return to_records(kind, parquet.read(self._store, table, files))

        self.urls |= {url.url_id: url for url in read(schema.URLS, Url)}
        self.hosts |= {host.host: host for host in read(schema.HOSTS, Host)}
        self.pings |= {ping.ping_id: ping for ping in read(schema.PINGS, StoredPing)}
        self._renders |= {render.url_id: render for render in read(schema.RENDERS, Render)}
        self._note_files(parquet.read(self._store, schema.RESPONSES, files, ["url_id", "mime_type"]).to_pylist())

    def _note_files(self, responses: Iterable[Mapping[str, Any]]) -> None:
        self._files |= {row["url_id"] for row in responses if "html" not in (row["mime_type"] or "")}

    def _write(self, table: schema.Table, rows: Sequence[Any]) -> list[DataFile]:
        number, files = self._round.number, []
        shards = defaultdict(list)
        for row in rows:
            host = (row.get("owner") or row["host"]) if isinstance(row, dict) else row.host
            shards[self._round.shard_of(host)].append(row)
        for shard, own in shards.items():
            batches = to_batches(table, own, shard=shard, round=number, fetched_round=number)
            files += parquet.write(self._store, table, batches, number, by_shard=True)
        return files

    def _output(
        self, shard: int, files: list[DataFile], fetches: Sequence[dict[str, Any]], parsed: int, is_final: bool
    ) -> Output:
        failed = [fetch["host"] for fetch in fetches if has_failed(fetch["purpose"], fetch["status"], fetch["error"])]
        pages = [fetch for fetch in fetches if fetch["purpose"] == Purpose.PAGE and fetch["method"] == "GET"]
        counts = Counter(
            rows=len(fetches),
            pages=sum(fetch["status"] in (200, 203, 304) and not fetch["error"] for fetch in pages),
            bytes=sum(fetch["wire_bytes"] for fetch in fetches),
            errors=len(failed),
        )
        worst, traffic, started_at = Counter(failed), sum_traffic(fetches), self._started_at
        for earlier in reversed(self._series[shard]) if is_final else ():
            counts.update(earlier.counts)
            worst.update(earlier.worst_hosts)
            traffic.update(earlier.traffic)
            started_at = earlier.started_at
        counts["parsed"] = parsed
        if parsed and not self._round.plan.fetching:
            counts["imported"] = parsed
        if is_final and self._store.settings.renders:
            counts.update(self._count_renders(shard))
        return Output(
            files=files,
            counts=counts,
            worst_hosts=dict(worst.most_common(_WORST_HOSTS)),
            traffic=traffic,
            started_at=started_at,
            finished_at=time.time(),
            is_final=is_final,
        )

    def _count_renders(self, shard: int) -> dict[str, int]:
        own = (render for render in self._renders.values() if self._round.shard_of(render.host) == shard)
        ended = [render for render in own if render.state != RenderState.WAITING]
        failures = sum(render.state == RenderState.FAILED for render in ended)
        routes = sum(bool(route_of(render.url)) for render in ended)  # pages with no request of their own
        return {"renders": len(ended), "rendered": len(ended) - failures, "render_failures": failures, "pages": routes}

    def _add(self, shard: int, output: Output) -> None:
        self._leased.check_leases()
        with self._adding:
            self._round.add_checkpoint(shard, len(self._series[shard]), output)
            self._series[shard].append(output)
