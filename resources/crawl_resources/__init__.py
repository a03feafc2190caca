"""Dagster resources: configuration in, engine objects out."""

from crawl_resources.crawl import CrawlResource
from crawl_resources.environment import from_environment

__all__ = ["CrawlResource", "from_environment"]
