"""Which shard owns a host."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache

from roundcrawl.web.suffixes import SuffixList


@dataclass(frozen=True)
class ShardMap:
    """Maps hosts to shards for one store, by its shard count and its Public Suffix List."""

    shards: int
    suffixes: SuffixList

    @cached_property
    def digest(self) -> str:
        """A hash that is equal for two maps that give every host the same shard."""
        text = "\n".join([str(self.shards), *sorted(self.suffixes.rules)])
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    def shard_of(self, host: str) -> int:
        return _jump(self.suffixes.domain_of(host), self.shards)


@lru_cache(maxsize=1 << 17)
def _jump(domain: str, shards: int) -> int:
    """Jump consistent hashing (Lamping and Veach, 2014). Part of the store's format."""
    state = int.from_bytes(hashlib.blake2b(domain.encode(), digest_size=8).digest(), "big")
    shard, jump = 0, 0
    while jump < shards:
        shard = jump
        state = (state * 2862933555777941757 + 1) % 2**64
        jump = ((shard + 1) << 31) // ((state >> 33) + 1)
    return shard
