"""A store remembers its settings, but no secret, and nothing that would act on the machine that opens it."""

import json
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from crawl_assets.definitions import defs
from crawl_cli.arguments import parse
from crawl_cli.main import main
from crawl_cli.stores import command_for
from crawl_resources import CrawlResource
from roundcrawl.errors import InputError
from roundcrawl.operate.recorded_settings import open_store, save_settings
from roundcrawl.rounds.commits import open_round
from roundcrawl.settings import Settings, Site, load_settings
from roundcrawl.settings.model import DEFAULT_CONTENT
from roundcrawl.settings.rules import Rules
from roundcrawl.settings.sensitivity import Sensitivity, flags_of
from roundcrawl.store.store import Store, commit_key
from tests.durability.kept_store import DATA
from tests.simweb.model import Web
from tests.simweb.pages import home
from tests.simweb.server import serving
from tests.support.crawling import PROGRAM, Crawl
from tests.support.small_webs import gaps

OWN = {
    "proxy": "http://user:hunter2@127.0.0.1:9",
    "alert_webhook": "http://127.0.0.1:9/hunter2",
    "ca_file": "/hunter2.pem",
    "signing_key_file": "/hunter2.key",
    "chromium": "/bin/hunter2",
    "parse_workers": 7,
    "memory_megabytes": 777,
    "site": [{"host": "a.test", "max_depth": 2, "headers_from_env": {"X-Key": "hunter2"}}],
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def created(**settings):
    store = Store.at("crawl-store", Settings(**settings))
    store.create()
    return store


def in_force(capsys, *words):
    assert main(["settings", *words]) == 0
    printed = capsys.readouterr()
    return tomllib.loads(printed.out), printed.err


def test_a_crawl_goes_on_as_it_began_by_the_printed_command_or_with_no_settings(tmp_path):
    web = Web(delay=0.05)
    home(site := web.site("site"), ["/private", *(f"/{number}" for number in range(6))])
    (tmp_path / "elsewhere").mkdir()
    with serving(web):
        crawl = Crawl(web, tmp_path / "elsewhere", site=[{"host": site.host, "exclude": ["private"]}])
        said = crawl.cli("crawl", site.url(), "--max-pages", "2", "--set", "contact=ops@example.org").stderr
        printed = shlex.split(said.partition("To go on: ")[2].splitlines()[0])
        for command in ([*printed[1:], "--max-pages", "2"], ["crawl", "--store", crawl.location]):
            before = len(web.log)
            subprocess.run([PROGRAM, *command], check=True, capture_output=True, timeout=200)
            assert len(web.log) > before
    assert len(crawl.documents()) == 7
    assert "/private" not in {request.target for request in web.log}
    assert all("ops@example.org" in request.headers["user-agent"] for request in web.log)
    assert min(gaps(web.log)) >= 0.045


def test_set_goes_on_top_of_the_record_and_a_file_takes_its_place(capsys):
    store = created(archive_days=365, scope="domain", extractor="fast", max_megabytes={"pdf": 5})
    before = store.head()
    settings, said = in_force(capsys, "--set", "scope=web", "--set", "max_megabytes.html=1")
    assert (settings["archive_days"], settings["scope"], said) == (365, "web", "")
    assert settings["max_megabytes"] == {"pdf": 5, "html": 1}

    Path("crawl.toml").write_text("scope = 'domain'\n[[site]]\nhost = 'a.test'\nexclude = ['/x']")
    assert in_force(capsys)[0]["archive_days"] == 365
    settings, said = in_force(capsys, "--config", "crawl.toml")
    assert (settings["archive_days"], settings["extractor"]) == (30, "fast")
    assert "archive_days is 30, and was 365" in said
    assert "[[site]] a.test: exclude is ['/x']" in said
    assert "scope" not in said
    assert main(["status"]) == main(["sql", "select 1"]) == 0
    assert store.head() == before

    assert main(["seed", "a.test"]) == 0
    Path("crawl.toml").unlink()
    assert CrawlResource().store().settings.for_host("a.test").exclude == ["/x"]


def test_the_printed_settings_give_the_same_crawl_even_when_written_over_the_default_file():
    site = {"host": "*.a.test", "exclude": ["\\.pdf$", "\"'\u00e9"], "fields": {"net price": "b"}, "max_depth": 0}
    store = created(min_delay_seconds=5, shards=3, site=[site, {"host": "b.a.test", "delay_seconds": 0.25}])
    with Path("crawl.toml").open("w") as file:
        subprocess.run([PROGRAM, "settings"], stdout=file, check=True)
    again = load_settings()
    assert again.model_dump(exclude={"delay_seconds"}) == store.settings.model_dump(exclude={"delay_seconds"})
    for host in ("c.test", "b.a.test"):
        assert (again.delays(host), again.for_host(host)) == (
            store.settings.delays(host),
            store.settings.for_host(host),
        )


def test_secrets_and_what_belongs_to_one_machine_are_not_recorded(capsys):
    store = created(**OWN)
    open_round(store)
    assert not [path for path in Path("crawl-store").rglob("*.json") if b"hunter2" in path.read_bytes()]
    settings, _ = in_force(capsys)
    assert (settings["site"], settings["memory_megabytes"]) == ([{"host": "a.test", "max_depth": 2}], 600)
    assert not settings.keys() & OWN.keys() - {"site", "memory_megabytes"}
    assert "proxy" not in in_force(capsys, "--set", f"proxy={OWN['proxy']}")[0]


def test_each_setting_that_names_variables_is_marked():
    for model in (Settings, Site):
        for key, field in model.model_fields.items():
            if "from_env" in key + (field.description or ""):
                assert Sensitivity.FROM_ENVIRONMENT in flags_of(model, key)


def test_a_record_that_was_tampered_with_is_not_obeyed():
    store = created()
    first = json.loads(store.head().encode())
    first["settings"]["values"] |= OWN | {"render": "always"}
    store.blobs.write(commit_key(0), json.dumps(first).encode())
    recalled = open_store("crawl-store").store
    assert "hunter2" not in recalled.settings.model_dump_json()
    with pytest.raises(InputError, match=r"headers_from_env for a\.test.*chromium"):
        open_round(recalled)


@pytest.mark.parametrize(
    ("settings", "named", "override"),
    [
        ({"proxy": OWN["proxy"]}, "proxy", "proxy=http://127.0.0.1:9"),
        ({"site": OWN["site"]}, "headers_from_env for a.test", "site=[]"),
        ({"ca_file": "/ca.pem"}, "ca_file", "ca_file=/other.pem"),
        ({"delta_table": "/lake"}, "delta_table", "delta_table=lake"),
        ({"render": "auto"}, "chromium", "render=auto"),
    ],
)
def test_a_crawl_without_the_file_asks_for_what_the_last_one_needed(capsys, settings, named, override):
    store = created(**settings)
    save_settings(open_store("crawl-store").store)  # as `seed` does
    before = store.head()
    assert main(["crawl"]) == 2
    assert named in (said := capsys.readouterr().err)
    assert "--config" in said
    assert ("or add --set render=auto." in said) == (named == "chromium")
    with pytest.raises(InputError, match=named):
        open_round(CrawlResource().store())
    assert store.head() == before
    open_round(open_store("crawl-store", overrides=[override]).store)


def test_the_advice_to_open_the_ui_repeats_what_the_store_cannot_give_it():
    args = parse(["crawl", "--set", "render=auto", "--set", "scope=host", "--set", f"proxy={OWN['proxy']}"])
    assert command_for(args, "ui") == "roundcrawl ui --set render=auto --set proxy=..."


def test_try_does_not_go_round_the_proxy_of_the_last_crawl(capsys):
    created(proxy=OWN["proxy"], delta_table="/lake", render="auto")
    web = Web(delay=0)
    home(web.site("site"), [])
    with serving(web):
        assert main(["try", f"http://127.0.0.1:{web.port}/"]) == 2
    assert "used proxy, which the store has not recorded" in capsys.readouterr().err
    assert not web.log


def test_a_purge_finishes_the_open_round_of_a_rendering_crawl_without_the_file(capsys):
    store = created(render="always", chromium="/bin/hunter2", shards=1)
    open_round(store)
    assert main(["purge", "a.test", "--reason", "a takedown"]) == 1
    assert "nothing was deleted, since the store has never had a page of a.test" in capsys.readouterr().err
    assert store.head().plan is None


def test_a_file_may_drop_what_the_last_crawl_needed():
    created(proxy=OWN["proxy"])
    (file := Path("other.toml")).touch()
    found = open_store("crawl-store", file)
    assert found.differences == ["proxy is no longer set"]
    open_round(found.store)
    open_round(open_store("crawl-store").store)


def test_a_real_crawl_takes_nothing_from_the_demo(capsys):
    Store.at("crawl-store", Settings(scope="web", allow_networks=["127.0.0.1/32"])).create(is_demo=True)
    assert main(["seed", "a.test"]) == 0
    settings, _ = in_force(capsys)
    assert (settings["scope"], settings["allow_networks"]) == ("host", [])


def test_the_archive_expires_only_by_an_archive_days_that_the_owner_gave(capsys):
    """The kept store is of format 1, which has no record."""
    shutil.copytree(DATA / "store-format-1", "crawl-store")

    def archived_after(*words):
        assert main(["compact", *words]) == 0
        assert main(["sql", "SELECT count(*) FROM archive", "--format", "csv"]) == 0
        return int(capsys.readouterr().out.split()[-1])

    def compact_as_ui_does_each_night():
        assert defs.resolve_job_def("compact").execute_in_process(resources={"roundcrawl": CrawlResource()}).success

    compact_as_ui_does_each_night()
    assert archived_after() == archived_after("--set", "grace_seconds=0") == 1
    for words in (["crawl"], ["prune", "--yes"]):
        assert main(words) == 2
        assert "settings that it has not recorded" in capsys.readouterr().err
    (file := Path("other.toml")).write_text("archive_days = 20000")
    assert archived_after("--config", str(file)) == archived_after() == 1
    settings, _ = in_force(capsys)
    assert (settings["archive_days"], settings["extractor"]) == (20000, "fast")
    compact_as_ui_does_each_night()
    assert archived_after() == 1
    assert archived_after("--set", "archive_days=0") == 0
    assert in_force(capsys)[0]["archive_days"] == 20000


@pytest.mark.parametrize("format_", [1, 2])
def test_an_older_store_keeps_html_alone_until_other_content_is_named(capsys, format_):
    shutil.copytree(DATA / f"store-format-{format_}", "crawl-store")
    (file := Path("other.toml")).write_text("scope = 'web'")
    for _ in ("as it was written", "once it has been converted"):
        assert in_force(capsys)[0]["content"] == in_force(capsys, "--config", str(file))[0]["content"] == ["html"]
        assert main(["compact"]) == 0
        capsys.readouterr()
    rules = open_store("crawl-store", file).store.head().rules
    assert rules is None or rules.bodies == Rules.of(Settings(content=["html"])).bodies != Rules.of(Settings()).bodies
    save_settings(open_store("crawl-store", file, ["content=['html', 'pdf']"]).store)
    assert in_force(capsys, "--config", str(file))[0]["content"] == ["html", "pdf"]
    assert in_force(capsys, "--store", "new-store")[0]["content"] == DEFAULT_CONTENT
