"""The asset `documents`: it crawls, shows what the views hold, and starts others only when it has changed."""

import dagster as dg
import pytest

from crawl_assets import crawl_definitions
from crawl_resources.names import Names
from crawl_resources.partitions import partition_key, register
from roundcrawl.errors import InputError
from roundcrawl.operate.upkeep import reprocess
from roundcrawl.rounds.review import Check
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.manifests import Commit, Stage
from roundcrawl.store.store import Store
from tests.simweb.model import Reply
from tests.simweb.pages import article
from tests.support.in_process import failure_of, latest, launch, materialize, said, shown_status, tick

DOCUMENTS = dg.AssetKey("documents")


def test_it_crawls_from_nothing_and_is_materialized_only_when_it_has_changed(crawl, news, instance):
    assert "launch the seed job" in failure_of(materialize(crawl, instance, "documents"))
    result = materialize(crawl, instance, "documents", seeds=crawl.web.seeds(), max_pages=2)
    outcome, log = said(instance, result)
    assert outcome == "more is due" and "Fetched 2 pages" in log
    assert shown_status(instance)["known_pages"] - shown_status(instance)["fetched_pages"] == 3

    crawl.operator.pause()
    sent = len(crawl.web.log)
    outcome, log = said(instance, launch(crawl, instance, "start_round"))
    assert (outcome, len(crawl.web.log)) == ("paused", sent) and "The crawl is paused" in log
    crawl.operator.resume()
    assert said(instance, launch(crawl, instance, "crawl_documents"))[0] == "nothing is due"
    shown = latest(instance, "documents")
    sent = len(crawl.web.log)
    assert (shown["dagster/row_count"], shown_status(instance)["requests"]) == (5, sent)
    assert [column.name for column in shown["dagster/column_schema"].columns] == [
        name for name, *_ in crawl.sql("DESCRIBE documents")
    ]
    assert {row.data["url"] for row in shown["preview"].records} == crawl.documents().keys()
    ((title, text),) = crawl.sql("SELECT title, text FROM documents ORDER BY word_count DESC LIMIT 1")
    assert title not in str(shown["preview"]) and text.split()[-1] not in str(shown["preview"])
    assert shown["preview"].records[0].data.keys() == {"url", "mime_type", "word_count"}
    for view in ("chunks", "records"):
        assert [(latest(instance, f"roundcrawl/{view}")["dagster/row_count"],)] == crawl.sql(
            f"SELECT count(*) FROM {view}"
        )

    changed = instance.get_latest_materialization_event(DOCUMENTS)
    crawl.operator.recrawl(everything=True)
    crawl.operator.block("angry.example")
    assert materialize(crawl, instance, "documents").success
    assert instance.get_latest_materialization_event(DOCUMENTS) == changed
    observed = instance.fetch_observations(DOCUMENTS, 1).records[0].asset_observation.metadata
    assert observed["requests"].value == len(crawl.web.log) > sent
    assert [row.data["host"] for row in observed["controls_in_force"].records] == ["angry.example"]

    news.pages["/a"] = Reply(article("rewritten"))
    crawl.operator.recrawl([news.url("/a")])
    assert launch(crawl, instance, "start_round").success
    assert latest(instance, "documents")["last_changed_round"] == crawl.store.head().round


def test_it_keeps_its_old_code_version_until_the_pages_are_derived_again(crawl, news, instance):
    def versions():
        defined = crawl_definitions("x", crawl.location, crawl.config).resolve_asset_graph()
        stored = instance.get_latest_materialization_code_versions([DOCUMENTS])[DOCUMENTS]
        return stored, defined.get(dg.AssetKey(["x", "documents"])).code_version

    assert materialize(crawl, instance, "documents", seeds=[news.url()]).success
    old, defined = versions()
    assert old == defined
    crawl.configure(site=[{"host": news.host, "fields": {"headline": "h1"}}])
    assert launch(crawl.seed(crawl.web.sites["shop.example"].url()), instance, "start_round").success
    stored, new = versions()
    assert stored == old != new

    sent = len(crawl.web.log)
    assert materialize(crawl, instance, "documents").success
    assert (versions(), len(crawl.web.log)) == ((new, new), sent)
    assert crawl.sql("SELECT count(fields['headline']) FROM documents") == [(3,)]


def test_rounds_that_no_run_reported_get_their_partitions_figures_and_checks(crawl, instance, tmp_path):
    def sense():
        events = tick(crawl, instance, "commit_sensor").asset_events
        for event in events:
            instance.report_runless_asset_event(event)
        return events

    assert not sense() and instance.get_dynamic_partitions("roundcrawl_rounds") == ["000000"]
    crawl.configure(delta_table=str(tmp_path / "table"))
    crawl.seed().run()
    crawl.configure(site=[{"host": "*", "fields": {"headline": "h1"}}])
    with Runner(crawl.store) as runner:
        reprocess(runner, crawl.operator)
    checks = [event for event in sense() if isinstance(event, dg.AssetCheckEvaluation)]
    assert {check.check_name: check.passed for check in checks} == dict.fromkeys([*Check, "crawl_status"], True)
    last = crawl.store.head().round
    every = {partition_key(number, shard) for number in range(last + 1) for shard in range(2)}
    assert [instance.get_materialized_partitions(dg.AssetKey(stage.value)) for stage in Stage] == [every] * 5
    assert latest(instance, "committed_round")["round"] == latest(instance, "roundcrawl/delta_table")["round"] == last
    assert latest(instance, "documents")["dagster/row_count"] == 5
    assert not sense()


def test_the_first_rounds_partitions_can_be_materialized_in_an_empty_store(crawl, instance):
    first = partition_key(0, 0)
    crawl.configure(shards=1)
    register(instance, Names(), crawl.store, None)
    assert "launch the seed job" in failure_of(launch(crawl, instance, "fetch_round", partition_key=first))
    assert launch(crawl.seed(), instance, "fetch_round", partition_key=first).success
    assert launch(crawl, instance, "merge_round", partition_key=first).success
    assert latest(instance, "documents")["dagster/row_count"] == 5


def test_a_round_can_leave_the_partition_grid_to_the_sensor(crawl, instance):
    defs = crawl_definitions("x", crawl.location, crawl.config, seeds=crawl.web.seeds(), report_partitions=False)
    result = defs.resolve_job_def("x_start_round").execute_in_process(instance=instance)
    reported = {event.asset_key.path[-1] for event in result.get_asset_materialization_events()}
    assert reported == {"committed_round", "documents", "chunks", "records"}
    with dg.build_sensor_context(instance, definitions=defs, resources=defs.resources) as context:
        assert len(defs.resolve_sensor_def("x_commit_sensor").evaluate_tick(context).asset_events) == 2 * len(Stage)


def test_a_second_store_with_the_same_names_leaves_the_first_ones_partitions(instance, tmp_path):
    def listed(place, store_id, last, shards):
        head = Commit(number=0, store_id=store_id, round=last, shards=shards)
        register(instance, Names(), Store.at(str(tmp_path / place)), head)
        return [len(instance.get_dynamic_partitions(f"roundcrawl_{name}")) for name in ("rounds", "shards")]

    assert listed("first", "a", 9, 4) == listed("second", "b", 0, 1) == [10, 4]
    assert listed("second", "b", 500, 1) == [210, 4]
    assert listed("moved", "a", 9, 2) == [210, 2]
    assert listed("second", "made anew", 0, 1) == [10, 2]


@pytest.mark.parametrize(("name", "seeds", "words"), [("my docs", [], "letters"), ("x", "a.example", "a list")])
def test_a_bad_argument_is_named(name, seeds, words):
    with pytest.raises(InputError, match=words):
        crawl_definitions(name, seeds=seeds)
