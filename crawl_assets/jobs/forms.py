"""What the Launchpad asks an operator for, and the job that goes with a form."""

from typing import Any

import dagster as dg
from pydantic import Field

from crawl_resources.names import Names
from roundcrawl.errors import CrawlError
from roundcrawl.operate.controls import Operator
from roundcrawl.store.store import Store

_HOST = "A host name, such as www.example.org, or *.example.org for all below too. It covers every port and scheme."
_REASON = "Why, for the record in the `controls` view."
_UNTIL = "When it ends by itself: a span such as 90m or 7d, or an ISO 8601 time in UTC."


class ControlForm(dg.Config):
    """The fields that every control has: who asks, and why."""

    who: str | None = Field(default=None, description="Your name. Default: the user that Dagster runs as.")
    reason: str | None = Field(default=None, description=_REASON)


class SeedForm(ControlForm):
    urls: list[str] = Field(description="URLs or host names.")


class UnseedForm(ControlForm):
    urls: list[str] = Field(description="Seeds. A host name stands for all of its seeds.")


class PruneForm(ControlForm):
    remove: bool = Field(default=False, description="Whether to remove the documents. Otherwise they are only counted.")


class RecrawlForm(ControlForm):
    urls: list[str] = Field(default=[], description="These pages. Give one of urls, host and all.")
    host: str | None = Field(default=None, description="Every page of this host.")
    all: bool = Field(default=False, description="Every page.")


class AcceptForm(ControlForm):
    host: str = Field(description="One host name, such as www.example.org.")


class UnblockForm(ControlForm):
    host: str = Field(description=_HOST)


class PauseForm(ControlForm):
    until: str | None = Field(default=None, description=_UNTIL)


class BlockForm(UnblockForm, PauseForm):
    reason: str = Field(description=_REASON)


class ThrottleForm(BlockForm):
    delay_seconds: float = Field(description="The least time between two requests. 0 lifts the throttle.")


def form_job(name: str, op: dg.OpDefinition, tags: dict[str, str] | None = None) -> dg.JobDefinition:
    """Define a job of one op, whose run config is the op's form and nothing else."""

    def as_run_config(filled: object) -> dict[str, object]:
        return {"ops": {op.name: {"config": filled}}}

    return job_of(name, op, config=dg.ConfigMapping(as_run_config, op.config_schema.as_field()), tags=tags)


def job_of(name: str, op: dg.OpDefinition, **options: Any) -> dg.JobDefinition:
    """Define a job that runs one op in the run's own process, and takes the op's description."""

    @dg.job(name=name, description=op.description, executor_def=dg.in_process_executor, **options)
    def job() -> None:
        op()

    return job


def operator_for(names: Names, store: Store, form: ControlForm) -> Operator:
    """Return the operator who filled in `form`. Only seeds may be posted where there is no store yet."""
    if not store.exists() and not isinstance(form, SeedForm):
        raise CrawlError(f"there is no store at {store.blobs.location}: launch the {names.of('seed')} job first")
    return Operator(store, form.who, form.reason)
