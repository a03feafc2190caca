"""The tables that are derived from the known URLs, so that a round need not scan those of a large shard.

A shard that has none is scanned. That is cheaper while it is small, and is how they are made again after a reshard.
"""
