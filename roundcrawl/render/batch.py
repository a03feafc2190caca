"""The optional stage between fetch_batch and extracted_links: runs the scripts of pages, with no request.

What a page asks for and the store lacks, dedup_set queues with its owner, and the page has another pass later.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from roundcrawl.corpus.reparse import robots_of
from roundcrawl.extract.parsing import PageParser
from roundcrawl.extract.records import ParseFailure
from roundcrawl.extract.workers.blocking import run_blocking
from roundcrawl.fetch.outlinks import page_links
from roundcrawl.model.records import Url
from roundcrawl.model.renders import Render, RenderState
from roundcrawl.render.browser import Browser, Job, RenderFailure, browser_for
from roundcrawl.render.queue import newly_queued, ready
from roundcrawl.render.stored_resources import PageResources, StoredResponse, StoredUrls
from roundcrawl.store.candidates import write_rows
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.database import Database, database
from roundcrawl.store.manifests import DataFile, Output, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import OUTLINKS, PAGES, RENDERED, RENDERS, Table
from roundcrawl.web.urls import origin_of

_FLUSH_BYTES = 48 * 2**20


def rendered_pages(
    round_: OpenRound, shards: Sequence[int], parsing: PageParser, is_stopped: Callable[[], bool]
) -> dict[int, Output]:
    """Render the pages that are ready, or only queue them once `is_stopped`. A finished shard reports what it did."""
    names = {shard: f"rendered_{shard:03}" for shard in shards}
    outputs = {shard: output for shard, name in names.items() if (output := round_.shared(name))}
    if unfinished := [shard for shard in shards if shard not in outputs]:
        started_at = time.time()
        with database(round_.store) as db:
            batch = _RenderBatch(db, round_, unfinished, parsing)
            files = batch.run(lambda: is_stopped() or time.time() > started_at + db.settings.round_seconds)
        for shard in unfinished:
            counts = {name: batch.counts[shard, name] for name in ("renders", "rendered", "render_failures")}
            own = [file for file in files if file.shard == shard]
            output = Output(files=own, counts=counts, started_at=started_at, finished_at=time.time())
            outputs[shard] = round_.share(names[shard], output)
    return outputs


class _RenderBatch:
    def __init__(self, db: Database, round_: OpenRound, shards: Sequence[int], parsing: PageParser) -> None:
        self._db = db
        self._round = round_
        self._shards = shards
        self._parsing = parsing
        self._settings = db.settings
        # What other shards have fetched in this round saves a round, if they have finished.
        fetched = [file for output in round_.outputs(Stage.FETCH).values() for file in output.files]
        self._known = [*round_.head.files, *fetched]
        self._stored = StoredUrls(db, self._known, round_.sharding)
        self._renders = {render.url_id: render for render in newly_queued(db, round_, shards)}
        self._rows: dict[Table, list[Any]] = defaultdict(list)
        self._files: list[DataFile] = []
        self.counts: Counter[tuple[int, str]] = Counter()

    def run(self, is_over: Callable[[], bool]) -> list[DataFile]:
        if not is_over() and (chosen := self._chosen()):
            run_blocking(self._render_all(chosen, is_over))
        self._rows[RENDERS] = sorted(self._renders.values(), key=lambda render: (render.host, render.url_id))
        self._flush()
        return self._files

    def _chosen(self) -> list[Render]:
        head = self._round.head
        budget = math.ceil(self._settings.renders_per_round * len(self._shards) / head.shards)
        controls = controls_in_force(self._db.store)
        earlier = ready(self._db, self._round.committed(self._shards), self._known, controls, budget)
        fresh = [render for render in self._renders.values() if render.state == RenderState.WAITING]
        return [*(render for render in earlier if render.url_id not in self._renders), *fresh][:budget]

    async def _render_all(self, chosen: Sequence[Render], is_over: Callable[[], bool]) -> None:
        self._robots = robots_of(self._db, self._round, self._shards, {render.host for render in chosen})
        async with browser_for(self._settings) as browser:
            for render in chosen:
                after = self._renders[render.url_id] = await self._render(browser, render)
                shard = self._round.shard_of(render.host)
                self.counts[shard, "renders"] += after.state != RenderState.DROPPED
                self.counts[shard, "rendered"] += after.state in (RenderState.RENDERED, RenderState.NOINDEX)
                self.counts[shard, "render_failures"] += after.state == RenderState.FAILED
                if sum(len(row["body"]) for row in self._rows[RENDERED]) > _FLUSH_BYTES:
                    self._flush()
                if is_over():
                    break

    async def _render(self, browser: Browser, render: Render) -> Render:
        url = self._stored.url(render.url)
        is_off = self._settings.render_mode(render.host) == "never" or render.host in self._round.purged_hosts
        if is_off or not url or not url.content_hash or not (response := self._stored.response(url.url)):
            return render.ended(RenderState.DROPPED)
        resources = PageResources(self._stored, render, self._settings)
        html = await browser.render(Job(url.url, response.answer(), render.queued_at, resources.answer))
        if resources.needs and render.may_ask_for(len(resources.needs)):
            return render.waiting_for(resources.needs, time.time())
        if isinstance(html, RenderFailure):
            return render.ended(RenderState.FAILED, html.detail)
        return await self._keep(render, url, response, html, resources)

    async def _keep(
        self, render: Render, url: Url, response: StoredResponse, html: bytes, resources: PageResources
    ) -> Render:
        lacks = resources.describe_lacks()
        page = await self._parsing.make_page(url.url, html, response.mime_type, response.headers, is_rendered=True)
        now = time.time()
        if isinstance(page, ParseFailure):
            return render.ended(RenderState.FAILED, page.detail)
        if page.is_shell and render.was_rendered and resources.met_outage():  # which must not empty the document
            return render.ended(RenderState.FAILED, lacks)
        self._rows[OUTLINKS] += page_links(url, page, now, self._db.settings.for_host(url.host))
        signals = self._robots(origin_of(url.url)).signals(url.url)
        row = page.as_row(url, now, signals) | {"fetched_round": response.round}
        self._rows[PAGES].append(row)  # with noindex too, for the review that tells the owner's word from a stand-in
        if page.noindex:
            return render.ended(RenderState.NOINDEX, lacks)
        self._rows[RENDERED].append(row | {"body": html})
        return render.ended(RenderState.RENDERED, lacks)

    def _flush(self) -> None:
        for table, rows in self._rows.items():
            self._files += write_rows(self._round, table, rows)
        self._rows.clear()
