"""The operator's controls as jobs, each with a form. control_sensor posts one whose run has to wait."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import dagster as dg

from crawl_assets.jobs import forms
from crawl_assets.running.steps import reporting_errors
from crawl_resources.crawl import crawl_of
from crawl_resources.names import DOCUMENTS, Names
from crawl_resources.seeds import add_seeds
from crawl_sensors.queued_controls import CONTROL_TAG, Post, post_once
from roundcrawl.operate.controls import Operator
from roundcrawl.store.store import Store


@dataclass(frozen=True)
class ControlJob:
    description: str
    form: type[forms.Signed]
    post: Callable[[Operator, Any], object] | None  # None for seeds, which may have to make the store first
    needs_a_round: bool = False


CONTROLS = {
    "seed": ControlJob(
        "Adds seeds. Makes the store if there is none, and clears the demo away.", forms.SeedForm, None, True
    ),
    "unseed": ControlJob(
        "Withdraws seeds, and what they brought into scope. Their documents stay until the prune job.",
        forms.UnseedForm,
        lambda operator, form: operator.unseed(form.urls),
        needs_a_round=True,
    ),
    "recrawl": ControlJob(
        "Has some pages, a host or everything fetched again, ahead of other work.",
        forms.RecrawlForm,
        lambda operator, form: operator.recrawl(form.urls, form.host or None, form.all),
        needs_a_round=True,
    ),
    "accept": ControlJob(
        "Lets a host's held changes through, in the next round.",
        forms.AcceptForm,
        lambda operator, form: operator.accept(form.host),
        needs_a_round=True,
    ),
    "block": ControlJob(
        "Stops all requests to a host, also those of a batch that is running.",
        forms.BlockForm,
        lambda operator, form: operator.block(form.host, form.until),
    ),
    "unblock": ControlJob(
        "Lifts a block.", forms.UnblockForm, lambda operator, form: operator.unblock(form.host), needs_a_round=True
    ),
    "throttle": ControlJob(
        "Slows a host down.",
        forms.ThrottleForm,
        lambda operator, form: operator.throttle(form.host, form.delay_seconds, form.until),
    ),
    "pause": ControlJob(
        "Stops all requests, until the resume job or the end time.",
        forms.PauseForm,
        lambda operator, form: operator.pause(form.until),
    ),
    "resume": ControlJob("Lifts a pause.", forms.Signed, lambda operator, _: operator.resume(), needs_a_round=True),
}


def control_jobs(names: Names) -> list[dg.JobDefinition]:
    tags = {"dagster/priority": "10", CONTROL_TAG: names.group}
    return [forms.form_job(names.of(name), _op(names, name, control), tags) for name, control in CONTROLS.items()]


def control_posts(names: Names) -> dict[str, Post]:
    return {names.of(name): partial(_post, names, control) for name, control in CONTROLS.items()}


def _op(names: Names, name: str, control: ControlJob) -> dg.OpDefinition:
    @dg.op(
        name=names.of(f"post_{name}"),
        description=control.description,
        config_schema=control.form.to_fields_dict(),
        required_resource_keys={names.resource},
    )
    def op(context: dg.OpExecutionContext) -> None:
        with reporting_errors():
            store = crawl_of(context, names).store()
            post = partial(_post, names, control, context.instance, store, context.op_config)
            note = post_once(context.instance, store, context.run.run_id, post)
        context.log.info(note or f"{names.of('control_sensor')} put this into effect while the run was waiting.")
        if control.needs_a_round:
            documents, sensor = names.key(DOCUMENTS).to_user_string(), names.of("round_sensor")
            context.log.info(f"If no crawl is running, materialize {documents} or turn on {sensor}.")

    return op


def _post(
    names: Names, control: ControlJob, instance: dg.DagsterInstance, store: Store, filled: Mapping[str, Any]
) -> str:
    form: Any = control.form(**filled)
    operator = forms.operator_for(names, store, form)
    if control.post is None:
        return add_seeds(instance, names, operator, form.urls)
    if control.post(operator, form) is False:
        return "That was not in force, so nothing has changed."
    return "Posted to the store."
