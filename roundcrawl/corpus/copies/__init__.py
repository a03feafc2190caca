"""Gives each page its standing in the catalog: kept, a copy, or removed.

Pages that may be copies share a bucket, and each bucket belongs to a shard. So a shard drafts its entries and posts
them to their buckets (drafts.py), the owners see which pages meet (matching.py), and those that have met are compared
(placing.py). Each shard places its own pages, but for those that have met another shard's (crossing.py).
"""
