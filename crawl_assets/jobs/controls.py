"""The operator's controls as jobs, each with a form. control_sensor posts one whose run has to wait."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import dagster as dg

from crawl_assets.jobs import forms
from crawl_assets.running.rounds import OUTCOME_TAG
from crawl_assets.running.steps import reporting_errors
from crawl_resources.crawl import CrawlResource, crawl_of
from crawl_resources.names import Names
from crawl_resources.next_steps import how_to_in_ui
from crawl_resources.seeds import add_seeds
from crawl_sensors.queued_controls import CONTROL_TAG, Post, post_in_run
from roundcrawl.operate.answers import Answer, ControlPanel


@dataclass(frozen=True)
class ControlJob:
    """The parts of one control's job: its description, its form, and how it posts the filled form."""

    description: str
    form: type[forms.ControlForm]
    post: Callable[[ControlPanel, Any], Answer] | None  # None for seeds, which may have to make the store first
    needs_settings: bool = True  # False for the brakes, which have to work while the settings have a mistake


CONTROLS = {
    "seed": ControlJob("Adds seeds. Makes the store if there is none, and clears the demo away.", forms.SeedForm, None),
    "unseed": ControlJob(
        "Withdraws seeds, and what they brought into scope. Their documents stay until the prune job.",
        forms.UnseedForm,
        lambda panel, form: panel.unseed(form.urls),
    ),
    "recrawl": ControlJob(
        "Has some pages, a host or everything fetched again, ahead of other work.",
        forms.RecrawlForm,
        lambda panel, form: panel.recrawl(form.urls, form.host or None, form.all),
    ),
    "accept": ControlJob(
        "Lets a host's held changes through, in the next round.",
        forms.AcceptForm,
        lambda panel, form: panel.accept(form.host),
    ),
    "block": ControlJob(
        "Stops all requests to a host, also those of a batch that is running.",
        forms.BlockForm,
        lambda panel, form: panel.block(form.host, form.until),
        needs_settings=False,
    ),
    "unblock": ControlJob(
        "Lifts a block.", forms.UnblockForm, lambda panel, form: panel.unblock(form.host), needs_settings=False
    ),
    "throttle": ControlJob(
        "Slows a host down.",
        forms.ThrottleForm,
        lambda panel, form: panel.throttle(form.host, form.delay_seconds, form.until),
        needs_settings=False,
    ),
    "pause": ControlJob(
        "Stops all requests, until the resume job or the end time.",
        forms.PauseForm,
        lambda panel, form: panel.pause(form.until),
        needs_settings=False,
    ),
    "resume": ControlJob("Lifts a pause.", forms.ControlForm, lambda panel, _: panel.resume(), needs_settings=False),
}


def control_jobs(names: Names) -> list[dg.JobDefinition]:
    tags = {"dagster/priority": "10", CONTROL_TAG: names.group}
    return [forms.form_job(names.of(name), _op(names, name, control), tags) for name, control in CONTROLS.items()]


def control_posts(names: Names) -> dict[str, Post]:
    """Return the function that posts each control, by the name of its job, for control_sensor."""
    return {names.of(name): partial(_post, names, control) for name, control in CONTROLS.items()}


def _op(names: Names, name: str, control: ControlJob) -> dg.OpDefinition:
    @dg.op(
        name=names.of(f"post_{name}"),
        description=control.description,
        config_schema=control.form.to_fields_dict(),
        required_resource_keys={names.resource},
    )
    def op(context: dg.OpExecutionContext) -> None:
        crawl, instance = crawl_of(context, names), context.instance
        with reporting_errors():
            post = partial(_post, names, control, instance, crawl, context.op_config)
            answer = post_in_run(instance, crawl, context.run, post)
        log = context.log.info if answer.took_effect else context.log.warning
        log("\n".join(answer.lines))
        instance.add_run_tags(context.run.run_id, {OUTCOME_TAG: "done" if answer.took_effect else "nothing changed"})

    return op


def _post(
    names: Names, control: ControlJob, instance: dg.DagsterInstance, crawl: CrawlResource, filled: Mapping[str, Any]
) -> Answer:
    form: Any = control.form(**filled)
    store = crawl.store() if control.needs_settings else crawl.store_without_settings()
    operator = forms.operator_for(names, store, form)
    if control.post is None:
        return add_seeds(instance, names, operator, form.urls)
    return control.post(ControlPanel(operator, how_to_in_ui(names)), form)
