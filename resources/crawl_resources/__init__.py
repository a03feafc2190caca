"""Dagster resources: configuration in, engine objects out."""

from crawl_resources.crawl import CrawlResource, from_environment

__all__ = ["CrawlResource", "from_environment"]
