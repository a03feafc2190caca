"""Which shard owns a host."""

import hashlib
from functools import lru_cache

from roundcrawl.web.urls import domain_of


@lru_cache(maxsize=1 << 17)
def shard_of(host: str, shards: int) -> int:
    """Jump consistent hashing (Lamping and Veach, 2014) of the registrable domain. Part of the store's format."""
    state = int.from_bytes(hashlib.blake2b(domain_of(host).encode(), digest_size=8).digest(), "big")
    shard, jump = 0, 0
    while jump < shards:
        shard = jump
        state = (state * 2862933555777941757 + 1) % 2**64
        jump = ((shard + 1) << 31) // ((state >> 33) + 1)
    return shard
