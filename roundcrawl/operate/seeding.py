"""Gathers seeds before any is posted, so that a bad list leaves the store as it was, and splits them by shard."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from roundcrawl.policy.admission import page_url
from roundcrawl.store import inbox
from roundcrawl.store.store import Store
from roundcrawl.web.urls import host_of

_MOST_IN_A_SHORT_LIST = 10_000
_LOADED_AT_ONCE = 100_000
_PART_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Seeds:
    """Normalized URLs, each once, in the order in which they were given."""

    count: int
    parts: Iterable[Sequence[str]]

    @property
    def is_short(self) -> bool:
        """Whether `parts` are in memory, and can be read more than once."""
        return self.count <= _MOST_IN_A_SHORT_LIST


@contextmanager
def gather_seeds(store: Store, urls: Iterable[str]) -> Iterator[Seeds]:
    """Read all of `urls` and drop repeats. A long list spills to a temporary folder. The store need not exist yet."""
    urls = (page_url(url, store.settings) for url in urls)
    first = list(islice(urls, _MOST_IN_A_SHORT_LIST + 1))
    if len(first) <= _MOST_IN_A_SHORT_LIST:
        distinct = list(dict.fromkeys(first))
        yield Seeds(len(distinct), [distinct] if distinct else [])
        return
    import pyarrow as pa  # which a command with a few seeds does without

    from roundcrawl.store.database import database
    from roundcrawl.store.sql import query, union

    with TemporaryDirectory(prefix="roundcrawl-") as spill, database(store, Path(spill)) as db:
        urls, loaded, count, size = chain(first, urls), [], 0, 0
        while some := list(islice(urls, _LOADED_AT_ONCE)):
            loaded.append(db.load({"url": some, "position": pa.arange(count, count + len(some))}))
            count, size = count + len(some), size + sum(map(len, some))
        held = db.materialize("SELECT url, min(position) AS position FROM given GROUP BY url", given=union(*loaded))
        db.release(*loaded)
        in_order = query("SELECT url FROM held ORDER BY position", held=held)
        batches = db.batches(in_order, _PART_BYTES * count // size + 1)
        yield Seeds(held.count, (batch["url"].to_pylist() for batch in batches))


def inbox_items(store: Store, seeds: Seeds) -> Iterator[tuple[str | None, Sequence[str]]]:
    """Yield the addressee and the URLs of each inbox item. A short list has no addressee, so all shards read it."""
    if seeds.is_short:
        yield from ((None, part) for part in seeds.parts)
        return
    from roundcrawl.store.suffixes import sharding_of

    sharding = sharding_of(store, store.head())
    for part in seeds.parts:
        owned = defaultdict(list)
        for url in part:
            owned[sharding.shard_of(host_of(url))].append(url)
        yield from ((inbox.addressee(shard, sharding), owned[shard]) for shard in sorted(owned))
