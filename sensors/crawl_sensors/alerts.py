"""Tells the operator's webhook of a failed round, a failed check or a stall.

The cursor moves past an alert only once the webhook has taken it, so one that is down gets it later.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from zlib import crc32

import dagster as dg
from pydantic import BaseModel

from crawl_resources.crawl import crawl_of
from crawl_resources.names import COMMITTED_ROUND, Names
from crawl_resources.partitions import ROUND_TAG, STORE_TAG
from crawl_sensors import webhook
from crawl_sensors.dead_runs import runs_a_round
from roundcrawl.operate.metrics import keep_serving_metrics
from roundcrawl.rounds.review import Check
from roundcrawl.rounds.stall import find_stall
from roundcrawl.store.store import Store

FAILED_CHECKS = "failed_checks"  # in the metadata of committed_round: what each found, by name
_EVENTS_A_TICK = 200
_SENDING_SECONDS = 30  # Dagster ends a tick after 60, and its cursor is then lost
_REMEMBERED_ALERTS = 100


@dataclass(frozen=True)
class _Alert:
    kind: str
    id: str  # the same for the same trouble, however often it is seen
    text: str


class _AlertCursor(BaseModel):
    failure_id: int = 0
    materialization_id: int = 0
    sent: list[str] = []
    sent_stall: str | None = None  # apart, since a stall is found anew on every tick for as long as it lasts
    unsent_stall: _Alert | None = None  # it may be over by the time that the webhook is back


def alert_sensor(names: Names) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.of("alert_sensor"),
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={names.resource},
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Posts to the setting alert_webhook when a round fails, a check fails or the crawl stalls."""
        store = crawl_of(context, names).store()
        keep_serving_metrics(store, context.log.warning)  # this process lasts while no run does, as in a stall
        return _send(context, names, store)

    return sensor


def _send(context: dg.SensorEvaluationContext, names: Names, store: Store) -> dg.SkipReason:
    started_at, sent = time.monotonic(), 0
    url = store.settings.alert_webhook
    if url is None:
        context.update_cursor(_at_present(context.instance, names).model_dump_json())
        return dg.SkipReason("The setting alert_webhook is not set.")
    if not store.exists():
        return dg.SkipReason(f"There is no store at {store.blobs.location} yet.")
    cursor = _AlertCursor.model_validate_json(context.cursor or "{}")
    try:
        for alert in _alerts(context.instance, names, store, cursor):
            if time.monotonic() > started_at + _SENDING_SECONDS:
                break
            if alert.id not in cursor.sent:
                webhook.post(url, vars(alert) | {"store": store.blobs.location})
                cursor.sent = [*cursor.sent, alert.id][-_REMEMBERED_ALERTS:]
                sent += 1
    except webhook.WebhookError as error:
        return dg.SkipReason(f"The webhook did not take an alert ({error}). The next tick tries again.")
    finally:
        context.update_cursor(cursor.model_dump_json())
    return dg.SkipReason(f"Alerts sent: {sent}." if sent else "There is nothing to report.")


def _alerts(instance: dg.DagsterInstance, names: Names, store: Store, cursor: _AlertCursor) -> Iterator[_Alert]:
    """Yield the alerts after `cursor`, and move it past each one when the next is asked for."""
    store_id = store.head().store_id
    if (stall := _stall(names, store, store_id)) and stall.id != cursor.sent_stall:
        cursor.unsent_stall = cursor.unsent_stall or stall
    yield from _failed_rounds(instance, names, store_id, cursor)
    yield from _failed_checks(instance, names, store_id, cursor)
    if cursor.unsent_stall:
        yield cursor.unsent_stall
        cursor.sent_stall, cursor.unsent_stall = cursor.unsent_stall.id, None


def _failed_rounds(instance: dg.DagsterInstance, names: Names, store_id: str, cursor: _AlertCursor) -> Iterator[_Alert]:
    wanted = dg.RunStatusChangeRecordsFilter(dg.DagsterEventType.RUN_FAILURE, after_storage_id=cursor.failure_id)
    for event in instance.fetch_run_status_changes(wanted, _EVENTS_A_TICK, ascending=True).records:
        for record in instance.get_run_records(dg.RunsFilter(run_ids=[event.run_id])):
            run = record.dagster_run
            if not runs_a_round(names, run) or run.tags.get(STORE_TAG, store_id) != store_id:
                continue
            if number := run.tags.get(ROUND_TAG):
                text = f"Round {number} failed in run {run.run_id}: {_cause(instance, event)}"
                yield _Alert("round_failed", f"{store_id}/round/{number}", text)
            else:
                text = f"A round failed in run {run.run_id}: {_cause(instance, event)}"
                yield _Alert("round_failed", f"{store_id}/run/{run.run_id}", text)
        cursor.failure_id = event.storage_id


def _cause(instance: dg.DagsterInstance, failure: dg.EventLogRecord) -> str:
    steps = instance.get_records_for_run(failure.run_id, of_type=dg.DagsterEventType.STEP_FAILURE, limit=1).records
    step = steps[0].event_log_entry.dagster_event if steps else None
    error = step and step.step_failure_data.error
    if not error:
        return failure.event_log_entry.message or failure.event_log_entry.user_message
    return (error.cause or error).message.strip()[:1000]


def _failed_checks(instance: dg.DagsterInstance, names: Names, store_id: str, cursor: _AlertCursor) -> Iterator[_Alert]:
    wanted = dg.AssetRecordsFilter(names.key(COMMITTED_ROUND), after_storage_id=cursor.materialization_id)
    for event in instance.fetch_materializations(wanted, _EVENTS_A_TICK, ascending=True).records:
        metadata = event.asset_materialization.metadata if event.asset_materialization else {}
        failed = metadata[FAILED_CHECKS].value if FAILED_CHECKS in metadata else None
        if isinstance(failed, dict) and metadata["store"].value == store_id:
            number = metadata["round"].value
            for check, faults in failed.items():
                text = f"The check {check} failed on round {number}: {faults}"
                occasion = crc32(faults.encode()) if check == Check.HELD else number  # a hold lasts for many rounds
                yield _Alert("check_failed", f"{store_id}/check/{occasion}/{check}", text)
        cursor.materialization_id = event.storage_id


def _stall(names: Names, store: Store, store_id: str) -> _Alert | None:
    stall = find_stall(store, now := time.time())
    if stall is None:
        return None
    sensor = names.of("round_sensor")
    text = f"URLs are due, and nothing has been fetched for {now - stall.since:,.0f} s. Is {sensor} on?"
    return _Alert("stalled", f"{store_id}/stall/{stall.last_fetch_at:.3f}", text)


def _at_present(instance: dg.DagsterInstance, names: Names) -> _AlertCursor:
    """Return a cursor at the latest events, so that a webhook that is set later does not hear of the past."""
    failures = instance.fetch_run_status_changes(dg.DagsterEventType.RUN_FAILURE, 1).records
    rounds = instance.fetch_materializations(names.key(COMMITTED_ROUND), 1).records
    return _AlertCursor(
        failure_id=failures[0].storage_id if failures else 0, materialization_id=rounds[0].storage_id if rounds else 0
    )
