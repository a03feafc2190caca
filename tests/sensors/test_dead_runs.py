import time

import dagster as dg

from crawl_assets.definitions import defs
from crawl_resources.names import Names
from crawl_sensors.dead_runs import runs_in_flight
from roundcrawl.store.store import Store
from tests.support.services import serving_postgres


def test_a_starting_run_has_its_ten_minutes_whatever_the_zone_of_postgres(tmp_path, monkeypatch):
    store, job, now = Store.at(str(tmp_path / "store")), defs.resolve_job_def("start_round"), time.time
    store.create()
    with serving_postgres() as url:
        for zone in ("America/Los_Angeles", "Asia/Tokyo"):
            storage = {"postgres": {"postgres_url": f"{url}?options=-ctimezone%3D{zone}"}}
            with dg.DagsterInstance.local_temp(str(tmp_path), {"storage": storage}) as instance:
                silent, starting = (instance.create_run_for_job(job) for _ in range(2))
                event = dg.DagsterEvent(dg.DagsterEventType.RUN_STARTING.value, job.name)
                instance.report_dagster_event(event, starting.run_id)
                (record,) = instance.get_run_records(dg.RunsFilter(run_ids=[starting.run_id]))
                assert abs(record.update_timestamp.timestamp() - now()) > 3600  # the zone is in force
                assert len(runs_in_flight(instance, Names(), store)) == 2
                with monkeypatch.context() as later:
                    later.setattr(time, "time", lambda: now() + 601)
                    assert runs_in_flight(instance, Names(), store) == []
                assert instance.get_run_by_id(silent.run_id).is_failure
