"""Finds the seeds that an operator means to withdraw."""

from collections.abc import Iterable

from roundcrawl.errors import InputError
from roundcrawl.model.controls import final_seed_states
from roundcrawl.query.connection import querying
from roundcrawl.query.controls import posted_controls
from roundcrawl.store.store import Store
from roundcrawl.web.seeds.url import seed_url
from roundcrawl.web.urls import host_of, target_with_route, twins, without_route


def seeds_named(store: Store, words: Iterable[str]) -> list[str]:
    """Return the seeds that `words` name.

    A host name, or a front page that is no seed itself, stands for every seed on that host and its `www.` twin.
    """
    wanted = {word: seed_url(word) for word in words}
    if not wanted:
        raise InputError("no URL was given")
    by_host = _seeds_on(store, {name for url in wanted.values() if url for name in twins(host_of(url))})
    found = []
    for word, url in wanted.items():
        if url is None:
            raise InputError(f"{word[:200]!r} is not a URL or host name")
        on_host = [seed for name in twins(host_of(url)) for seed in by_host.get(name, [])]
        is_host = target_with_route(url) == "/" and ("://" not in word or url not in on_host)
        seed = url if url in on_host else without_route(url)
        if not on_host or not (is_host or seed in on_host):
            others = f"Its host has these: {', '.join(on_host[:5])}" if on_host else "Its host has none"
            raise InputError(f"{word[:200]!r} is not a seed of this store. {others}")
        found += on_host if is_host else [seed]
    return list(dict.fromkeys(found))


def _seeds_on(store: Store, hosts: set[str]) -> dict[str, list[str]]:
    typed, named = final_seed_states(posted_controls(store, wants_seed=lambda url: host_of(url) in hosts))
    with querying(store) as connection:
        query = "SELECT url FROM internal.seeds WHERE withdrawn_with IS NULL AND host IN ?::VARCHAR[]"
        stored = {url for (url,) in connection.execute(query, [list(hosts)]).fetchall()}
    by_host: dict[str, list[str]] = {}
    for url in sorted((stored | typed) - named):
        by_host.setdefault(host_of(url), []).append(url)
    return by_host
