"""A store's own copy of the public suffix list, so that no upgrade of the installed one moves a host."""

from collections.abc import Sequence

import pyarrow as pa

from roundcrawl.policy.sharding import ShardMap
from roundcrawl.store import parquet
from roundcrawl.store.manifests import Commit, DataFile
from roundcrawl.store.schema import SUFFIXES
from roundcrawl.store.store import Store
from roundcrawl.web import suffixes

_read: dict[tuple[str, ...], suffixes.SuffixList] = {}  # by the checksums of their files


def sharding_of(store: Store, head: Commit) -> ShardMap:
    """Return the map from hosts to shards that holds for a commit."""
    files = head.files_of(SUFFIXES)
    return ShardMap(head.shards, _pinned(store, files) if files else suffixes.installed())


def write_installed(store: Store, round_: int) -> list[DataFile]:
    """Write the installed public suffix list as the table `suffixes`."""
    return parquet.write(store, SUFFIXES, pa.table({"rule": suffixes.installed().rules}), round_)


def _pinned(store: Store, files: Sequence[DataFile]) -> suffixes.SuffixList:
    key = tuple(file.sha256 for file in files)
    if key not in _read:
        _read[key] = suffixes.suffix_list(tuple(parquet.read(store, SUFFIXES, files, ["rule"])["rule"].to_pylist()))
    return _read[key]
