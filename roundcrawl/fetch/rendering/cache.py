"""The answers that renders have had, in this batch or an earlier one."""

import asyncio
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from roundcrawl.extract.parsing import answer_hash
from roundcrawl.fetch.results import BatchResults
from roundcrawl.model.renders import Resource
from roundcrawl.net.exchange import Response
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_records
from roundcrawl.store.database import database
from roundcrawl.store.schema import RESOURCES, RESPONSES
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.store import Store
from roundcrawl.web.urls import host_of

_MOST_BYTES = 128 * 2**20  # of bodies in memory; more than a checkpoint, so that the store has those that are dropped
_OF_HOST = "FROM resources WHERE host = $host ORDER BY round DESC, fetched_at DESC"


def has_body(answer: Response) -> bool:
    return not answer.failure and 200 <= (answer.status or 0) < 300


class ResourceCache:
    """Looks in the store once for each host, and stores each version of a body once."""

    def __init__(self, store: Store, tables: Callable[[], Snapshot], results: BatchResults, round_: int) -> None:
        """`tables` gives what the batch's shards have stored so far."""
        self._store = store
        self._tables = tables
        self._results = results
        self._round = round_
        self._reading = asyncio.Lock()
        self._stored: dict[str, pa.Table | None] = {}  # by host, the newest first
        self._latest: dict[int, Resource] = {}
        self._bodies: dict[int, Response] = {}  # the least recently used first
        self._bytes = 0

    async def find(self, key: int, url: str) -> tuple[Resource | None, Response | None]:
        """Return the latest answer to a request, and the latest that had a body. One whose body is gone is unknown."""
        async with self._reading:
            if (host := host_of(url)) not in self._stored:
                self._stored[host] = await asyncio.to_thread(self._read_host, host)
            rows = None if key in self._latest else self._stored[host]
            if rows and (place := pc.index(rows["url_id"], pa.scalar(key, pa.uint64())).as_py()) >= 0:
                [self._latest[key]] = to_records(Resource, rows.slice(place, 1))
            known, body = self._latest.get(key), None
            if known and known.body_round is not None and key not in self._bodies:
                body = await asyncio.to_thread(self._read_body, known)
        if body := self._bodies.get(key, body):
            self._remember(key, body)
        known = self._latest.get(key)
        return (None, None) if known and known.answer_hash and not body else (known, body)

    def keep(self, key: int, url: str, answer: Response, at: float, owner: str | None) -> None:
        """Note an answer. It is stored in the shard of the host `owner`, or with None stays in memory alone."""
        known = self._latest.get(key) if key in self._bodies else None
        digest, body_round = (known.answer_hash, known.body_round) if known else (None, None)
        resource = Resource(key, url, host_of(url), at, answer.status, answer.failure, answer.header("location"))
        if has_body(answer):
            self._remember(key, answer)
            earlier, digest = digest, answer_hash(answer.headers, answer.body)
            body_round = body_round if digest == earlier else None
            if owner and body_round is None:
                body_round = self._round
                self._results.add_response(key, url, answer, at, owner)
        self._latest[key] = resource = resource.replace(answer_hash=digest, body_round=body_round)
        if owner:
            self._results.rows.resources.append(vars(resource) | {"owner": owner})

    def _remember(self, key: int, answer: Response) -> None:
        self._bytes += len(answer.body) - len(self._bodies.pop(key, Response()).body)
        self._bodies[key] = answer
        while self._bytes > _MOST_BYTES:
            self._bytes -= len(self._bodies.pop(next(iter(self._bodies))).body)

    def _read_host(self, host: str) -> pa.Table | None:
        if not (files := self._tables().files(RESOURCES)):
            return None
        with database(self._store) as db:
            return db.arrow(_OF_HOST, resources=db.all(RESOURCES, files), host=host)

    def _read_body(self, known: Resource) -> Response | None:
        files, ids = self._tables().of_rounds([known.body_round or 0]), pa.array([known.url_id], pa.uint64())
        rows = (
            row for batch in parquet.batches(self._store, RESPONSES, files, url_ids=ids) for row in batch.to_pylist()
        )
        versions = map(Response.from_row, rows)
        return next((each for each in versions if answer_hash(each.headers, each.body) == known.answer_hash), None)
