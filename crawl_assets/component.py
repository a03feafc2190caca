"""A crawl as a few lines of defs.yaml."""

import os
import re
import warnings
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import BaseModel, Field

from crawl_assets.factory import crawl_definitions
from crawl_resources.hidden_settings import reveal_secrets
from crawl_resources.names import Names
from roundcrawl.errors import InputError
from roundcrawl.operate.controls import checked_urls
from roundcrawl.paths import expanded
from roundcrawl.settings import load_settings
from roundcrawl.settings.loading import PATH_KEYS


class _ScaffoldOptions(BaseModel):
    seed: str | None = Field(default=None, description="The URL to start from.")
    contact: str | None = Field(default=None, description="An address or URL at which site owners reach you.")


class _Scaffolder(dg.Scaffolder[_ScaffoldOptions]):
    @classmethod
    def get_scaffold_params(cls) -> type[_ScaffoldOptions]:
        return _ScaffoldOptions

    def scaffold(self, request: dg.ScaffoldRequest[_ScaffoldOptions]) -> None:
        name, options = re.sub(r"^[^A-Za-z]+|\W", "_", request.target_path.stem, flags=re.ASCII), request.params
        name = name.lstrip("_") or "crawl"
        attributes = {
            "name": name,
            "store": f"crawl-stores/{name}",
            "seeds": [options.seed] if options.seed else [],
            "settings": {"contact": options.contact} if options.contact else {},
        }
        dg.scaffold_component(request, attributes)


@dg.scaffold_with(_Scaffolder)
class CrawlComponent(dg.Component, dg.Model, dg.Resolvable):
    """A polite web crawl, whose pages become the asset `<name>/documents`."""

    name: str = Field(description="The prefix of the crawl's asset keys, jobs, sensors and schedules.")
    store: str | None = Field(
        default=None, description="s3://bucket/prefix, or a folder from the project's root. Default: crawl-stores/NAME."
    )
    config: str | None = Field(
        default=None, description="A settings file, beside this file or from the project's root."
    )
    seeds: list[str] = Field(default=[], description="URLs or host names to start from.")
    settings: dict[str, Any] = Field(default={}, description="The keys of crawl.toml, on top of those in `config`.")
    report_partitions: bool = Field(default=True, description="False leaves the partition grid to commit_sensor.")

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        store = self.store or f"crawl-stores/{self.name}"
        paths = {
            key: _from_root(self.settings[key], context) for key in PATH_KEYS if isinstance(self.settings.get(key), str)
        }
        definitions = crawl_definitions(
            self.name,
            _from_root(store, context),
            self.config and _find(expanded(self.config), context),
            seeds=self.seeds,
            settings=self.settings | paths,
            report_partitions=self.report_partitions,
        )
        # What is written in the YAML file is checked with it, so that `dg check defs` names a mistake.
        crawl = (definitions.resources or {})[Names(self.name).resource]
        if crawl.config_file:
            self._check(crawl.config_file, reveal_secrets(crawl.overrides))
        return definitions

    def _check(self, file: str, overrides: list[str]) -> None:
        """A mistake in the settings file only warns: definitions that did not load would take block and pause away."""
        try:
            settings = load_settings(file, overrides)
        except InputError as error:
            load_settings(os.devnull, overrides)  # raises if the mistake is in the YAML file
            warnings.warn(f"No round of {self.name} can run until its settings are mended: {error}", stacklevel=2)
            return
        if self.seeds:
            checked_urls(self.seeds, settings)


def _from_root(place: str, context: dg.ComponentLoadContext) -> str:
    return place if "://" in place else str(context.project_root / expanded(place))


def _find(file: Path, context: dg.ComponentLoadContext) -> Path:
    beside = context.path / file
    return beside if beside.exists() else context.project_root / file
