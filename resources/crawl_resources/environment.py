"""Chooses the resource for a store, and finds the one that environment variables name."""

import json
import os
from typing import Any

from crawl_resources.crawl import CrawlResource
from roundcrawl.store.store import DEFAULT_STORE


def resource_for(location: str, **fields: Any) -> CrawlResource:
    """Return the resource for a folder or for an S3 URL, with its other `fields`."""
    if not location.lower().startswith("s3://"):
        return CrawlResource(location=location, **fields)
    from dagster_aws.s3 import S3Resource  # slow to import

    from crawl_resources.s3 import S3CrawlResource

    return S3CrawlResource(location=location, s3=S3Resource(), **fields)


def from_environment() -> CrawlResource:
    """The crawl that ROUNDCRAWL_STORE and ROUNDCRAWL_CONFIG name."""
    return resource_for(
        os.environ.get("ROUNDCRAWL_STORE") or DEFAULT_STORE,
        config_file=os.environ.get("ROUNDCRAWL_CONFIG") or None,
        overrides=json.loads(os.environ.get("_ROUNDCRAWL_OVERRIDES", "[]")),  # how `ui` hands on its --set
    )
