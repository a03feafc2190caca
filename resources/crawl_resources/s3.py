"""The resource for a store on S3."""

import os
from typing import Any

from dagster_aws.s3 import S3Resource

from crawl_resources.crawl import CrawlResource
from roundcrawl.store.backends.s3_bucket import READ_TIMEOUT_SECONDS

# A code server lives on between ticks, and a new boto3 session costs more than all the rest of one.
_CLIENTS: dict[object, Any] = {}


class S3CrawlResource(CrawlResource):
    """A crawl whose S3 client comes from dagster-aws: by default, with the usual credential chain and endpoint."""

    s3: S3Resource
    read_timeout_seconds: float = READ_TIMEOUT_SECONDS

    def _s3_client(self) -> Any:
        environment = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
        key = (os.getpid(), type(self.s3), self.s3.model_dump_json(), self.read_timeout_seconds, environment)
        if key not in _CLIENTS:
            _CLIENTS[key] = self._new_client()
        return _CLIENTS[key]

    def _new_client(self) -> Any:
        def limit_wait(context: dict[str, Any], **_: Any) -> None:
            context["read_timeout"] = self.read_timeout_seconds

        # S3Resource has no field for timeouts, and with botocore's 60 s a stall would hold a checkpoint up for long.
        client = self.s3.get_client()
        client.meta.events.register("before-call.s3", limit_wait)
        return client
