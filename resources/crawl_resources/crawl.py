"""The resource behind every asset, job and sensor."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self

import dagster as dg
from pydantic import Field

from crawl_resources.names import Names
from crawl_resources.run_leases import holding_run_lease
from roundcrawl.errors import CrawlError
from roundcrawl.settings import load_settings
from roundcrawl.store.store import DEFAULT_STORE, Store


class CrawlResource(dg.ConfigurableResource["CrawlResource"]):
    """A crawl's store and settings. The settings file is read anew for each run and each tick of a sensor."""

    location: str = Field(default=DEFAULT_STORE, description="A folder, or s3://bucket/prefix.")
    config_file: str | None = Field(default=None, description="The settings file. Default: ./crawl.toml, if it exists.")
    overrides: list[str] = Field(default=[], description="Settings as key=value, on top of the file's.")
    seeds: list[str] = Field(default=[], description="URLs or host names. Each is added to the store once.")
    report_partitions: bool = Field(default=True, description="Whether whole rounds fill in the partition grid.")

    def store(self) -> Store:
        return Store.at(self.location, load_settings(self.config_file, self.overrides), self._s3_client())

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        with ExitStack() as stack:
            if context.run and context.instance and context.instance.has_run(context.run.run_id):
                with suppress(CrawlError):  # the run's own steps report a store that cannot be used
                    stack.enter_context(holding_run_lease(context.instance, context.run.run_id, self.store()))
            yield self

    def _s3_client(self) -> Any:
        return None


def crawl_of(context: Any, names: Names) -> CrawlResource:
    """The resource of an op, asset, sensor or schedule that requires `names.resource`."""
    crawl: CrawlResource = getattr(context.resources, names.resource)
    return crawl
