"""The resource that environment variables describe."""

import json
import os
from typing import Any

from crawl_resources.crawl import CrawlResource
from roundcrawl.store.store import DEFAULT_STORE


def from_environment() -> CrawlResource:
    """The crawl that ROUNDCRAWL_STORE and ROUNDCRAWL_CONFIG name."""
    fields: dict[str, Any] = {
        "location": os.environ.get("ROUNDCRAWL_STORE") or DEFAULT_STORE,
        "config_file": os.environ.get("ROUNDCRAWL_CONFIG") or None,
        "overrides": json.loads(os.environ.get("_ROUNDCRAWL_OVERRIDES", "[]")),  # how `ui` hands on its --set
    }
    if not fields["location"].lower().startswith("s3://"):
        return CrawlResource(**fields)
    from dagster_aws.s3 import S3Resource  # slow to import

    from crawl_resources.s3 import S3CrawlResource

    return S3CrawlResource(s3=S3Resource(), **fields)
