"""Writes captures as the batch of a round that sends no request. From there on, the round is like any other."""

import asyncio
import time
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain

from roundcrawl.extract.parsing import ParsedPage
from roundcrawl.extract.workers.blocking import run_blocking
from roundcrawl.fetch.checkpoints import Checkpoints
from roundcrawl.fetch.following import LinkFollower
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.results import BatchResults
from roundcrawl.fetch.visit.extracting import BodyParser, Extracted
from roundcrawl.fetch.visit.judging import ResponseClassifier
from roundcrawl.fetch.visit.rendering import is_shell_of_last_render, rendered_hash
from roundcrawl.fetch.visit.saving import ResultWriter
from roundcrawl.model.controls import Controls
from roundcrawl.model.reasons import MEANINGS, Reason
from roundcrawl.model.records import Hint, Host, Purpose, RulesFile, Url
from roundcrawl.operate.imports.archive import Archive, Capture
from roundcrawl.policy.admission import UNREACHED, Admission
from roundcrawl.policy.outcomes import Revisits
from roundcrawl.policy.recrawl import starting_price
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.arrow import to_records
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.database import database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import HOSTS, URLS
from roundcrawl.store.seeds import live_seeds, seeds_so_far
from roundcrawl.web.robots.rules import Robots
from roundcrawl.web.urls import host_of, origin_of
from roundcrawl.web.uses import as_recorded

_GROUP_CAPTURES = 2_000  # a group is parsed at once, and is one checkpoint
_GROUP_BYTES = 64 * 2**20
_MAY_BE_WANTED_NOW = (Reason.TOO_LARGE, Reason.UNWANTED_TYPE, Reason.PURGED, Reason.USE)


class Importer:
    """Takes an archive's captures through the steps of a visit that follow the request. It needs the crawl lease."""

    def __init__(self, runner: Runner, archive: Archive) -> None:
        self._runner, self._store, self._archive = runner, runner.store, archive
        self._admission = Admission(self._store.settings, ())  # the scope is for a later crawl to apply
        self.outcomes: Counter[str | None] = Counter()  # by reason; a page has none
        self.left_out = archive.left_out.copy()  # by the reason in words
        self.undated = 0

    def run(self, tell_progress: Callable[[int], None]) -> None:
        """Commit all captures, in as many rounds as it takes."""
        runner, store, done = self._runner, self._store, 0
        groups = _read_ahead(self._archive.captures(runner.parsing.size_limit))
        if store.head().plan:  # of a crawl or an import that was killed
            runner.run_round(fetching=False)
        for first in groups:
            round_ = open_round(store, fetching=False)
            runner.run(Stage.FRONTIER, round_.number, round_.shards)
            checkpoints = Checkpoints(round_, round_.shards, store)
            for group in chain([first], groups):
                self._save(round_, checkpoints, group)
                tell_progress(done := done + len(group))
                if len(checkpoints.urls) >= store.settings.batch_urls:
                    break
            runner.run(Stage.FETCH, round_.number, round_.shards, may_fetch=False)  # whose review may hold changes
            with database(store) as db:
                urls, ids = db.all(URLS, round_.written(Stage.FETCH, round_.shards)), db.ids(checkpoints.urls)
                self.outcomes.update(
                    db.column("SELECT reason FROM urls SEMI JOIN ids USING (url_id)", urls=urls, ids=ids)
                )
            runner.run_round(fetching=False)

    def _save(self, round_: OpenRound, checkpoints: Checkpoints, group: list[Capture]) -> None:
        settings, names = self._store.settings, {host_of(capture.url) for capture in group}
        with database(self._store) as db:
            tables = round_.as_of(Stage.FRONTIER, round_.shards)
            rows = db.arrow(db.current(URLS, tables, only=db.url_ids(capture.url for capture in group)))
            known = {url.url: url for url in to_records(Url, rows) if url.purpose != Purpose.CHECK}
            rows = db.arrow(db.current(HOSTS, round_.committed(round_.shards), only=db.texts("host", names)))
            stored = {host.host: host for host in to_records(Host, rows)}
            domains = db.texts("domain", set(map(db.suffixes.domain_of, names)))
            seeds = live_seeds(db, seeds_so_far(round_, round_.shards))
            seeded = set(db.column("FROM domains SEMI JOIN seeds USING (domain)", domains=domains, seeds=seeds))
        hosts = {name: HostState(stored.get(name) or Host(host=name), settings, has_browser=False) for name in names}
        controls, visits = controls_in_force(self._store), []
        for capture in group:
            host, depth = hosts[host_of(capture.url)], max(capture.depth, 1)  # only a seed has depth 0
            priority = self._admission.importance(host.name, depth, 0)
            if settings.scope == "web" and round_.sharding.suffixes.domain_of(host.name) not in seeded:
                depth += UNREACHED
            url = known.get(capture.url) or Url.new(capture.url, time.time(), depth=depth, priority=priority)
            if reason := self._reason_to_leave_out(controls, host, url, capture):
                self.left_out[reason] += 1
            else:
                visits.append((host, url, capture))
        results = BatchResults(self._runner.progress)
        run_blocking(self._visit_all(round_, results, visits))
        # The requests were not ours, so a host learns nothing from them: not its pace, nor its traps.
        new_hosts = {host.name: Host(host=host.name) for host, _, _ in visits if host.name not in stored}
        checkpoints.save(replace(results.rows, hosts=new_hosts))

    def _reason_to_leave_out(self, controls: Controls, host: HostState, url: Url, capture: Capture) -> str | None:
        origin = origin_of(url.url)
        if origin not in host.robots:
            host.robots[origin] = Robots(host.rules_files.get(origin, RulesFile(origin, "", 0)).rules or "")
        if controls.blocked_until(host.name) > time.time():
            return MEANINGS[Reason.BLOCKED]
        if reason := self._admission.refusal(url.url, host.name, Purpose.PAGE, 0, 0):
            return MEANINGS[reason]
        if host.robots[origin].forbidding_rule(url.url):
            return MEANINGS[Reason.ROBOTS]
        if url.purpose != Purpose.PAGE:
            return "it is a sitemap"
        if url.last_fetched_at is None:
            return None
        lead = round(capture.captured_at - url.last_fetched_at, 5)  # the store keeps microseconds
        is_news = lead > 0 or (lead == 0 and url.reason in _MAY_BE_WANTED_NOW)
        return None if is_news else "the store has this answer, or a newer one"

    async def _visit_all(
        self, round_: OpenRound, results: BatchResults, visits: list[tuple[HostState, Url, Capture]]
    ) -> None:
        settings, parsing = self._store.settings, self._runner.parsing
        price = round_.head.revisit_price or starting_price(settings.revisit_days)
        revisits = Revisits(self._admission, price, settings.sitemap_seconds)
        classifier = ResponseClassifier(self._admission, revisits, settings.agent)
        writer = ResultWriter(results, LinkFollower(self._admission, results, array("Q")), self._runner.progress)

        async def visit(host: HostState, url: Url, capture: Capture) -> None:
            answer, html, now = capture.response, capture.rendered_html, capture.captured_at or time.time()
            extracted = await BodyParser(parsing, results).extract(url, answer)
            if extracted and html:
                page = await parsing.make_page(url.url, html, answer.mime_type or "", answer.headers, is_rendered=True)
                extracted = Extracted(rendered_hash(extracted, html), page, is_page=True)
            elif extracted and is_shell_of_last_render(host, url, extracted):
                extracted = None
            if extracted and isinstance(parsed := extracted.content, ParsedPage):
                archived = [
                    each for each in as_recorded(capture.signals) if each.value != parsed.signals.get(each.name)
                ]
                signals, statements = capture.signals | parsed.signals, archived + parsed.statements
                extracted = replace(extracted, content=replace(parsed, signals=signals, statements=statements))
            outcome = classifier.judge(host, url, answer, extracted, now)
            after = outcome.after.replace(is_imported=True)
            if url.hint in (Hint.OPERATOR, Hint.PING):  # somebody is waiting for a real visit
                after = after.replace(hint=url.hint, next_due_at=url.next_due_at)
            after = after.replace(etag=None, last_modified=None) if html else after  # as after any render
            links = [each for each in outcome.links if each.target_purpose != Purpose.SITEMAP]  # no feed is polled
            writer.save(host, outcome.replace(after=after, links=links, rendered_html=html), now)
            self.undated += not capture.captured_at

        await asyncio.gather(*(visit(*each) for each in visits))


def _read_ahead(captures: Iterator[Capture]) -> Iterator[list[Capture]]:
    """Yield the captures in groups. The next one is read while the caller has this one parsed."""

    def read_group() -> list[Capture]:
        group: list[Capture] = []
        size = 0
        while len(group) < _GROUP_CAPTURES and size < _GROUP_BYTES and (capture := next(captures, None)):
            group.append(capture)
            size += len(capture.response.body) + len(capture.rendered_html)
        return group

    with ThreadPoolExecutor(1) as thread:
        upcoming = thread.submit(read_group)
        while group := upcoming.result():
            upcoming = thread.submit(read_group)
            yield group
