"""Pings in a batch: taking them in as they arrive, checking their keys, and pages that they have fetched twice."""
