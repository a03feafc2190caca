"""Which shard a host has in a new store."""

from roundcrawl.policy.sharding import ShardMap
from roundcrawl.web.suffixes import installed


def shard_of(host, shards):
    return ShardMap(shards, installed()).shard_of(host)
