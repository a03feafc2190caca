"""Runs rounds inside the calling process, on a store's own Dagster instance, as `roundcrawl crawl` does."""
