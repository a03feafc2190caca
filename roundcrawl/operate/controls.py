"""What operators can ask for. Each request is checked, then posted to the inbox with who, when and why."""

import getpass
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from roundcrawl.errors import InputError
from roundcrawl.model.controls import Action, Control, Controls
from roundcrawl.model.times import parse_time
from roundcrawl.operate.seeding import Seeds, gather_seeds, inbox_items
from roundcrawl.operate.unseed import seeds_named
from roundcrawl.policy.admission import page_url
from roundcrawl.policy.pace import LONGEST_WAIT_SECONDS
from roundcrawl.settings import Settings
from roundcrawl.settings.model import MAX_SHARDS
from roundcrawl.settings.rules import Rules
from roundcrawl.store import inbox
from roundcrawl.store.approvals import approve_seeds
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.store import Store
from roundcrawl.web.seeds.url import seed_url, without_password
from roundcrawl.web.urls import MAX_URL_LENGTH, names_a_path, normalize_host, scheme_of, twins

_TO_REMOVE_A_PART = (
    ". To remove part of a site, add an exclude pattern to its [[site]] table, and run `roundcrawl prune`"
)


@dataclass(frozen=True)
class Operator:
    """Posts controls to a store that exists.

    Most methods return the key of their item in the inbox. Those that can lift a control say whether anything changes.
    """

    store: Store
    who: str | None = None
    reason: str | None = None

    def seed(self, urls: Iterable[str]) -> str:
        with gather_seeds(self.store, each_checked(urls, self.store.settings)) as seeds:
            return self.post_seeds(seeds)

    def post_seeds(self, seeds: Seeds) -> str:
        """Post checked seeds, and return the key of the last item. A long list may take several rounds."""
        store_id, keys = self.store.head().store_id, []
        for to, urls in inbox_items(self.store, seeds):
            approve_seeds(self.store.blobs.location, store_id, urls)
            keys.append(self._post(Action.SEED, to, urls=urls))
        return keys[-1]

    def unseed(self, words: Iterable[str]) -> list[str]:
        """Withdraw the seeds that `words` name, and return them."""
        urls = seeds_named(self.store, words)
        self._post(Action.UNSEED, urls=urls)
        return urls

    def recrawl(self, urls: Iterable[str] = (), host: str | None = None, everything: bool = False) -> str:
        """Make some URLs due now, or those of one host, or all."""
        urls = list(urls)
        if bool(urls) + (host is not None) + everything != 1:
            raise InputError("say what to recrawl: URLs, or one host, or all")
        if urls:
            return self._post(Action.RECRAWL, urls=checked_urls(urls, self.store.settings))
        return self._post(Action.RECRAWL, host=None if host is None else checked_host(host))

    def accept(self, host: str) -> str:
        """Let a host's held changes through."""
        return self._post(Action.ACCEPT, host=whole_host(host, "accept"))

    def block(self, host: str, until: str | None = None) -> str:
        return self._post(Action.BLOCK, needs_reason=True, host=checked_target(host), until_at=_end_time(until))

    def unblock(self, host: str) -> bool:
        host = checked_target(host)
        is_blocked = self._own_controls(host).blocked_until(host) > time.time()
        self._post(Action.UNBLOCK, host=host)
        return is_blocked

    def throttle(self, host: str, delay_seconds: float, until: str | None = None) -> bool:
        """Set the least delay between requests to a host. A delay of 0 lifts the throttle."""
        if not 0 <= delay_seconds <= LONGEST_WAIT_SECONDS:
            raise InputError(f"the delay has to be from 0 to {LONGEST_WAIT_SECONDS:,} seconds, not {delay_seconds}")
        host, until_at = checked_target(host), _end_time(until)
        changes = delay_seconds or self._own_controls(host).throttle_seconds(host, time.time())
        self._post(Action.THROTTLE, needs_reason=True, host=host, delay_seconds=delay_seconds, until_at=until_at)
        return bool(changes)

    def pause(self, until: str | None = None) -> str:
        return self._post(Action.PAUSE, until_at=_end_time(until))

    def resume(self) -> bool:
        is_paused = controls_in_force(self.store).paused_until() > time.time()
        self._post(Action.RESUME)
        return is_paused

    def purge(self, host: str) -> str:
        """Block a host, and erase its stored pages."""
        whole_host(host.strip().removeprefix("*."), "purge", _TO_REMOVE_A_PART)
        if (target := checked_target(host)).startswith("*.") and target.count(".") == 1:
            raise InputError(f"{target} is a whole top-level domain: name the domain to purge, as in *.example.org")
        return self._post(Action.PURGE, needs_reason=True, host=target)

    def prune(self) -> str:
        """Remove the documents that the store's present scope and rules leave out."""
        return self._post(Action.PRUNE, admission_digest=Rules.of(self.store.settings).admission)

    def reshard(self, shards: int) -> str:
        if not 1 <= shards <= MAX_SHARDS:
            raise InputError(f"the shard count has to be from 1 to {MAX_SHARDS}, not {shards}")
        return self._post(Action.RESHARD, shards=shards)

    def reprocess(self, rounds: Iterable[int]) -> str:
        """Have the stale bodies that were fetched in `rounds` parsed again."""
        return self._post(Action.REPROCESS, of_rounds=list(rounds))

    def _own_controls(self, target: str) -> Controls:
        """Return the controls that a new one for `target` replaces. Those for a wider domain stay."""
        return Controls(each for each in controls_in_force(self.store).standing() if each.host in twins(target))

    def _post(self, action: Action, to: str | None = None, /, *, needs_reason: bool = False, **fields: Any) -> str:
        if needs_reason and not (self.reason or "").strip():
            raise InputError(f"{action} needs a reason")
        self.store.head()
        who, reason = (text and text.encode(errors="replace").decode() for text in (self.who, self.reason))
        control = Control(action=action, created_at=time.time(), who=who or _user(), reason=reason, **fields)
        return inbox.post(self.store, control, to)


def seed_problem(url: str, settings: Settings) -> str | None:
    """Say why a normalized URL cannot be a seed, or return None if it can."""
    if scheme_of(url) not in settings.schemes:
        return f"its scheme is not among the setting schemes ({', '.join(settings.schemes)})"
    return f"it is longer than {MAX_URL_LENGTH:,} characters" if len(url) > MAX_URL_LENGTH else None


def checked_urls(typed: Iterable[str], settings: Settings) -> list[str]:
    """Return the normalized URLs, each once. Raise InputError for one that cannot be a seed."""
    return list(dict.fromkeys(each_checked(typed, settings)))


def each_checked(typed: Iterable[str], settings: Settings) -> Iterator[str]:
    """Yield each normalized URL, without holding the list in memory. See `checked_urls`."""
    url = None
    for text in typed:
        url = seed_url(text)
        if url is None:
            raise InputError(f"{without_password(text)[:200]!r} is not a URL or host name")
        if problem := seed_problem(url, settings):
            raise InputError(f"cannot take {without_password(text)[:200]!r}: {problem}")
        yield page_url(url, settings)
    if url is None:
        raise InputError("no URL was given")


def checked_host(text: str) -> str:
    """Return the normalized host name in `text`, or raise InputError."""
    host = normalize_host(text)
    if host is None or "*" in host:
        raise InputError(f"{text!r} is not a host name")
    return host


def checked_target(text: str) -> str:
    """Return the normalized target of a control: a host, or `*.` and a domain."""
    return f"*.{checked_host(text.strip()[2:])}" if text.strip().startswith("*.") else checked_host(text)


def whole_host(text: str, command: str, advice: str = "") -> str:
    """Return the host for a command that may delete. A path is refused, since it suggests that less is meant."""
    host = checked_host(text)
    if names_a_path(text):
        problem = f"{text!r} has a path, but {command} takes a whole host, as in `roundcrawl {command} {host}`"
        raise InputError(problem + advice)
    return host


def _end_time(text: str | None) -> float | None:
    """Parse a span from now or an ISO 8601 time, into seconds since the epoch."""
    if not text:
        return None
    if (end := parse_time(text, "end time").timestamp()) <= time.time():
        raise InputError(f"the end time {text!r} is in the past")
    return end


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
