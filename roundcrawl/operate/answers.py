"""Posts an operator's control, and says what it changed. The command and Dagster both give these answers."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from roundcrawl.model.wording import HowTo, counted
from roundcrawl.operate.controls import Operator, checked_host, checked_target, whole_host
from roundcrawl.query.connection import querying
from roundcrawl.query.held import held_hosts
from roundcrawl.settings.record import require_known_rules
from roundcrawl.store.controls import controls_in_force
from roundcrawl.web.urls import names_a_path, twins

_SHOWN_HOSTS = 10


@dataclass(frozen=True)
class Answer:
    """What the operator is told after a control has been posted."""

    lines: tuple[str, ...]
    took_effect: bool = True  # False if the crawl will do just what it would have done without the control


@dataclass(frozen=True)
class ControlPanel:
    """Each method posts one control as `operator`. `how_to` words the next step for whoever asked."""

    operator: Operator
    how_to: HowTo

    def seeds_added(self, count: int) -> Answer:
        """Answer for seeds that `startup.add_seeds` has posted."""
        return self._needs_a_round(f"Added {counted(count, 'seed')}.")

    def unseed(self, words: Iterable[str]) -> Answer:
        """Withdraw the seeds that `words` name, and say how many URLs and documents leave the scope."""
        from roundcrawl.operate.verdicts import verdicts_on  # loads Arrow, which the other controls do without

        store = self.operator.store
        require_known_rules(store.settings)
        urls = self.operator.unseed(words)
        seeds = urls[0] if len(urls) == 1 else counted(len(urls), "seed")
        lines = [f"Withdrew {seeds}, and any seed added by its redirects."]
        if store.settings.scope == "web":
            advice = "To leave a host out, use `block` or an exclude pattern."
            return Answer((*lines, f"The scope is `web`, so every page stays in it. {advice}"))
        with verdicts_on(store) as verdicts:
            excluded, outside = verdicts.excluded().count, verdicts.documents_outside().count
        if excluded:
            lines.append(f"From the next round on, {counted(excluded, 'URL')} will be left out.")
        else:
            lines.append("No known URL leaves the scope.")
        if outside:
            lines.append(f"The scope leaves out {counted(outside, 'document')}. To remove them: {self.how_to('prune')}")
        return Answer(tuple(lines))

    def recrawl(self, urls: Iterable[str], typed_host: str | None, everything: bool) -> Answer:
        self.operator.recrawl(urls, typed_host, everything)
        if typed_host is None:
            return self._needs_a_round("Queued.")
        host = checked_host(typed_host)
        if not self._knows(host):
            return _no_effect(f"No URL of {host} is known yet. To add it: {self.how_to('seed URL')}")
        whole = f" This is not limited to that path: it covers all of {host}." if names_a_path(typed_host) else ""
        return self._needs_a_round(f"Queued.{whole}")

    def accept(self, typed_host: str) -> Answer:
        """Let a host's held changes through, or say that it has none."""
        store, host = self.operator.store, whole_host(typed_host, "accept")
        with querying(store) as connection:
            held = held_hosts(connection, store.settings.hold_days)
        if own := [each for each in held if each.host in twins(host)]:
            for each in own:
                self.operator.accept(each.host)
            pages = sum(each.pages for each in own)
            return self._needs_a_round(
                f"Accepted the held changes of {counted(pages, 'page')} on {host}. The next round fetches them again."
            )
        others = f" Held hosts: {', '.join(each.host for each in held[:_SHOWN_HOSTS])}." if held else ""
        return _no_effect(f"Nothing is held on {host}, so nothing has changed.{others}")

    def block(self, typed_host: str, until: str | None) -> Answer:
        self.operator.block(typed_host, until)
        host = checked_target(typed_host)
        lines = [f"Blocked {' and '.join(twins(host))}, on every port and scheme."]
        if len(twins(host)) > 1:  # a name, and neither an address nor a whole domain
            below = f"*.{host.removeprefix('www.')}"
            lines.append(f"Other hosts of its domain are not blocked: '{below}' takes in those below.")
        if names_a_path(typed_host):
            advice = "For a path, add an exclude pattern to the host's [[site]] table."
            lines.append(f"The block is not limited to that path. {advice}")
        return Answer(tuple(lines))

    def unblock(self, typed_host: str) -> Answer:
        host = checked_target(typed_host)
        was_blocked = self.operator.unblock(host)
        if controls_in_force(self.operator.store).blocked_until(host) > time.time():
            return _no_effect(f"{host} stays blocked by a block of a whole domain. To see it: {self.how_to('status')}")
        if not was_blocked:
            return self._not_in_force(f"{host} is not blocked")
        return self._needs_a_round(f"Unblocked {host}.")

    def throttle(self, typed_host: str, delay_seconds: float, until: str | None) -> Answer:
        host = checked_target(typed_host)
        changes = self.operator.throttle(host, delay_seconds, until)
        if (seconds := controls_in_force(self.operator.store).throttle_seconds(host, time.time())) > delay_seconds:
            return _no_effect(f"{host} stays at {seconds:g} s between requests, by a throttle of a whole domain.")
        if not changes:
            return self._not_in_force(f"{host} is not throttled")
        pace = f"now gets at least {delay_seconds:g} s between requests" if delay_seconds else "is no longer throttled"
        return Answer((f"{host} {pace}.",))

    def pause(self, until: str | None) -> Answer:
        self.operator.pause(until)
        return Answer((f"Paused. To go on: {self.how_to('resume')}",))

    def resume(self) -> Answer:
        if self.operator.resume():
            return self._needs_a_round("Resumed.")
        return _no_effect(f"The crawl is not paused, so nothing has changed. To run it: {self.how_to('crawl')}")

    def _knows(self, host: str) -> bool:
        with querying(self.operator.store) as connection:
            query = "FROM internal.urls WHERE host IN ?::VARCHAR[] LIMIT 1"
            return connection.execute(query, [list(twins(host))]).fetchone() is not None

    def _needs_a_round(self, done: str) -> Answer:
        return Answer((done, f"If no crawl is running, start one: {self.how_to('crawl')}"))

    def _not_in_force(self, fact: str) -> Answer:
        return _no_effect(f"{fact}, so nothing has changed. To see what is in force: {self.how_to('status')}")


def _no_effect(why: str) -> Answer:
    return Answer((why,), took_effect=False)
