"""Runs and the page of `documents` say what the commands say, and the brakes work whatever the settings hold."""

import dagster as dg

from crawl_assets.definitions import defs
from crawl_assets.events import status
from crawl_cli.main import main
from crawl_resources.names import Names
from roundcrawl.operate.summary import summarize
from roundcrawl.query.controls import posted_controls
from tests.corpus.holds.outages import OUTAGES, Clock, break_site
from tests.simweb.model import Reply
from tests.simweb.pages import home, robots
from tests.support.in_process import failure_of, latest, launch, materialize, resources, said, shown_status, tick


def sensed(crawl, instance):
    for event in tick(crawl, instance, "commit_sensor").asset_events:
        instance.report_runless_asset_event(event)
    return shown_status(instance)


def waiting(instance, job, form=None):
    job = defs.resolve_job_def(job)
    return instance.create_run_for_job(job, run_config=form, status=dg.DagsterRunStatus.STARTING, tags=job.tags)


def test_a_crawl_that_robots_txt_refuses_is_not_reported_as_done(crawl, news, instance):
    robots(news, "User-agent: *\nDisallow: /")
    outcome, log = said(instance, materialize(crawl, instance, "documents", seeds=[news.url()]))
    shown = shown_status(instance)
    assert (outcome, shown["outcome"], shown["passed"]) == ("nothing was stored", "nothing was stored", False)
    assert shown["summary"] in log
    assert "robots.txt forbids it" in log and 'Its owner can allow "User-agent: roundcrawl"' in log

    result = materialize(crawl, instance, "documents", seeds=[crawl.web.sites["shop.example"].url()])
    assert said(instance, result)[0] == "a site gave next to nothing"


def test_the_summary_names_no_job_for_a_query(crawl, news, instance):
    home(news, ["/missing"])
    del news.pages["/missing"]
    _, log = said(instance, materialize(crawl, instance, "documents", seeds=[news.url()]))
    assert 'For the list: run `roundcrawl sql "FROM broken_links"` on the store.' in log


def test_a_block_and_its_waiting_pages_show_until_it_ends_and_start_nothing(crawl, news, instance, monkeypatch):
    home(news, ["/a", "/b", "/closed"])
    robots(news, "User-agent: *\nDisallow: /closed")
    assert materialize(crawl, instance, "documents", seeds=[news.url()], max_pages=1).success
    changed = instance.get_latest_materialization_event(dg.AssetKey("documents"))
    assert not {"controls_in_force", "requests", "rounds"} & latest(instance, "documents").keys()  # they would go stale

    crawl.operator.block("*.news.example", "1h")
    crawl.operator.block("other.example")
    run = waiting(instance, "start_round")  # a round in flight does not keep a block from showing
    controls = {row.data["host"]: row.data["until"] for row in sensed(crawl, instance)["controls_in_force"].records}
    assert controls["other.example"] == "further notice" and controls["*.news.example"].endswith("UTC")
    instance.report_run_canceled(run)

    outcome, log = said(instance, launch(crawl, instance, "start_round"))
    assert outcome == "pages wait behind a block" and "next to nothing" not in log
    assert "*.news.example: 2 pages\nTo lift a block: launch the unblock job with *.news.example." in log
    shown = shown_status(instance)
    assert (shown["passed"], shown["blocked_pages"], shown["rounds"]) == (False, 2, 2)
    assert instance.get_latest_materialization_event(dg.AssetKey("documents")) == changed

    Clock(monkeypatch).advance(3601)
    shown = sensed(crawl, instance)
    assert (shown["outcome"], shown["passed"], len(shown["controls_in_force"].records)) == ("more is due", True, 1)


def test_deletions_and_holds_are_counted_and_accept_says_what_it_did(crawl, news, instance, monkeypatch):
    home(news, [f"/p{number}" for number in range(11)])
    crawl.seed(news.url()).run()
    news.pages["/p0"] = Reply("", 410)
    crawl.operator.recrawl([news.url("/p0")])
    outcome, log = said(instance, launch(crawl, instance, "crawl_documents"))
    assert outcome == "nothing is due" and ", and deleted 1 document. " in log
    outcome, log = said(instance, launch(crawl, instance, "accept", {"host": news.host}))
    assert outcome == "nothing changed" and "Nothing is held on news.example" in log

    break_site(news, OUTAGES["maintenance"])
    crawl.operator.recrawl(everything=True)
    outcome, log = said(instance, launch(crawl, instance, "crawl_documents"))
    ((held,),) = crawl.sql("SELECT count(*) FROM held")
    shown = shown_status(instance)
    assert (outcome, shown["held_pages"], shown["deleted_documents"]) == ("changes are held", held, 1)
    assert f"held on {held} pages" in log and "launch the accept job with news.example." in log
    assert "deleted" not in shown["summary"]
    assert "If such a change is meant: accept news.example" in summarize(crawl.store, str).lines

    monkeypatch.setattr(status, "_MOST_SUMMARIZED_UNASKED", 0)
    outcome, log = said(instance, launch(crawl, instance, "accept", {"host": news.host}))
    assert outcome == "done" and f"Accepted the held changes of {held} pages" in log
    assert "This store is large" in sensed(crawl, instance)["summary"]
    sent, check = len(crawl.web.log), dg.AssetSelection.checks(status.status_spec(Names()).key)
    assert dg.materialize(defs.assets, instance=instance, resources=resources(crawl), selection=check).success
    assert (shown_status(instance)["held_pages"], len(crawl.web.log)) == (held, sent)


def test_controls_that_change_nothing_say_so(crawl, instance):
    crawl.store.create()
    crawl.operator.block("*.b.example")
    for job, form, words in (
        ("unblock", {"host": "a.example"}, "a.example is not blocked"),
        ("unblock", {"host": "a.b.example"}, "stays blocked by a block of a whole domain"),
        ("throttle", {"host": "a.example", "delay_seconds": 0, "reason": "over"}, "is not throttled"),
        ("resume", {}, "The crawl is not paused"),
        ("recrawl", {"host": "a.example"}, "No URL of a.example is known"),
    ):
        outcome, log = said(instance, launch(crawl, instance, job, form))
        assert outcome == "nothing changed" and words in log


def test_the_brakes_work_while_the_settings_file_has_a_mistake(crawl, instance, capsys):
    crawl.store.create()
    why = {"host": "a.example", "reason": "they asked"}
    brakes = {"block": why, "throttle": why | {"delay_seconds": 5}, "pause": {}}
    commands = [["block", "a.example"], ["throttle", "a.example", "--delay", "5"], ["pause"]]
    mistakes = ("delay_second = 1", "delay_seconds = ", "delay_seconds = 'soon'")
    for mistake, (job, form), words in zip(mistakes, brakes.items(), commands, strict=True):
        crawl.config.write_text(mistake)
        assert launch(crawl, instance, job, form).success
        waiting(instance, job, form)
        assert tick(crawl, instance, "control_sensor").skip_message == "Controls posted: 1."
        assert main(crawl.command(*words, "--reason", "they asked")[1:]) == 0
        assert "Going on without the settings" in capsys.readouterr().err
    assert [control.action for control in posted_controls(crawl.store)] == [job for job in brakes for _ in range(3)]
    assert "delay_seconds" in failure_of(launch(crawl, instance, "recrawl", {"all": True}))
    shown = sensed(crawl, instance)
    assert shown["outcome"] == "the settings have a mistake" and "delay_seconds" in shown["summary"]
    assert len(shown["controls_in_force"].records) == 3
    crawl.configure()
    assert sensed(crawl, instance)["outcome"] == "paused"
