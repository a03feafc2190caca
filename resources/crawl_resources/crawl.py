"""The resource behind every asset, job and sensor."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self

import dagster as dg
from pydantic import Field

from crawl_resources.hidden_settings import hide_secrets, reveal_secrets
from crawl_resources.names import Names
from crawl_resources.run_leases import holding_run_lease
from roundcrawl.errors import CrawlError
from roundcrawl.operate.metrics import keep_serving_metrics
from roundcrawl.operate.recorded_settings import OpenedStore, open_store
from roundcrawl.store.store import DEFAULT_STORE, Store


class CrawlResource(dg.ConfigurableResource["CrawlResource"]):
    """A crawl's store and settings: those of the file, or else the store's own. Each run and tick reads them anew."""

    location: str = Field(default=DEFAULT_STORE, description="A folder, or s3://bucket/prefix.")
    config_file: str | None = Field(default=None, description="The settings file. Default: ./crawl.toml, if it exists.")
    overrides: list[str] = Field(default=[], description="Settings as key=value, on top of the file's.")
    seeds: list[str] = Field(default=[], description="URLs or host names. Each is added to the store once.")
    report_partitions: bool = Field(default=True, description="False leaves the partition grid to commit_sensor.")

    def __init__(self, **fields: Any) -> None:
        if overrides := fields.get("overrides"):
            fields["overrides"] = hide_secrets(overrides, fields.get("location", DEFAULT_STORE))
        super().__init__(**fields)

    def store(self) -> Store:
        """Open the store, with the settings that are in force now."""
        return self._opened().store

    def store_without_settings(self) -> Store:
        """Open the store for work that needs no settings, and must go on while they have a mistake."""
        return Store.at(self.location, s3_client=self._s3_client())

    def _opened(self) -> OpenedStore:
        """The first seed clears a demo away, and the real crawl must not inherit its settings."""
        overrides = reveal_secrets(self.overrides)
        return open_store(self.location, self.config_file, overrides, self._s3_client(), replaces_demo=True)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        """Hold the run's lease while it executes, serve metrics, and log settings that differ from those recorded."""
        with ExitStack() as stack:
            if context.run and context.instance and context.instance.has_run(context.run.run_id):
                with suppress(CrawlError):  # the run's own steps report a store that cannot be used
                    found = self._opened()
                    keep_serving_metrics(found.store, dg.get_dagster_logger().warning)
                    stack.enter_context(holding_run_lease(context.instance, context.run.run_id, found.store))
                    if found.differences and context.log:
                        lines = "; ".join(found.differences)
                        context.log.info(f"The settings differ from those that the store has recorded: {lines}")
            yield self

    def _s3_client(self) -> Any:
        return None


def crawl_of(context: Any, names: Names) -> CrawlResource:
    """The resource of an op, asset, sensor or schedule that requires `names.resource`."""
    crawl: CrawlResource = getattr(context.resources, names.resource)
    return crawl
