"""The processes that run the extractors, and the pool that starts, feeds and kills them."""
