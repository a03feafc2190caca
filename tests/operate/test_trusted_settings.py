"""Settings that the user did not give for this store, in this place or for this host, are not obeyed."""

import shutil
from pathlib import Path

import pytest

from crawl_cli.main import main
from crawl_resources import CrawlResource
from roundcrawl.errors import InputError
from roundcrawl.operate.recorded_settings import open_store
from roundcrawl.rounds.commits import open_round
from roundcrawl.settings import Settings
from roundcrawl.settings.record import require_all_to_crawl
from roundcrawl.store.approvals import require_approved_seeds

QUICK = ["--set", "delay_seconds=0", "--set", "ip_requests_per_second=1000"]
OURS = "archive_days = 3650\ndelay_seconds = 2\n[[site]]\nhost = 'a.test'\nexclude = ['/private']\n"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "ours").mkdir()
    monkeypatch.chdir(tmp_path / "ours")


def seed(*words):
    assert main(["seed", *map(str, words)]) == 0


def recorded(location="crawl-store"):
    return open_store(str(location)).store.head().settings


def in_force(location="crawl-store"):
    return open_store(str(location)).store.settings


@pytest.mark.parametrize("setting", ["allow_networks=['127.0.46.5/32']", "dns_servers=['127.0.0.1:9']"])
@pytest.mark.parametrize("other", ["place", "user", "store"])
def test_network_settings_count_only_for_whoever_recorded_them_there(tmp_path, monkeypatch, capsys, setting, other):
    seed("a.test", "--set", setting)
    require_all_to_crawl(in_force())
    if other == "place":
        monkeypatch.chdir(shutil.copytree(tmp_path / "ours", tmp_path / "received"))
    elif other == "user":
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    else:
        open_store("crawl-store").store.commit(lambda _: {"store_id": "theirs"})
    key = setting.partition("=")[0]

    seed("b.test")  # which records the settings again, and must not vouch for them
    assert main(["sql", "SELECT 1"]) == 0
    with pytest.raises(InputError, match=f"{key} = .* not given for it in this place"):
        open_round(CrawlResource().store())
    assert main(["crawl"]) == 2
    assert key in capsys.readouterr().err

    seed("b.test", "--set", setting)
    open_round(CrawlResource().store())


def test_a_worker_with_the_file_needs_no_folder_of_its_own(tmp_path, monkeypatch):
    (file := tmp_path / "fleet.toml").write_text("allow_networks = ['127.0.46.5/32']")
    monkeypatch.setenv("XDG_STATE_HOME", str(file))
    seed("a.test", "--config", file)
    open_round(CrawlResource(config_file=str(file)).store())
    with pytest.raises(InputError, match="allow_networks"):
        require_all_to_crawl(in_force())


@pytest.mark.parametrize("has_file", [True, False])
def test_the_file_of_another_project_changes_nothing_unless_it_is_named(tmp_path, monkeypatch, capsys, has_file):
    store = Path("crawl-store").absolute()
    if has_file:
        Path("crawl.toml").write_text(OURS)
    seed("a.test", "--set", "archive_days=3650")
    before = recorded()
    monkeypatch.chdir(tmp_path)
    Path("crawl.toml").write_text("archive_days = 0\ncontact = 'them@example.org'")

    assert main(["compact", "--store", str(store)]) == 0
    assert "crawl.toml is not used" in capsys.readouterr().err
    seed("a.test", "--store", store)
    assert (recorded(store), in_force(store).archive_days) == (before, 3650)
    for words in (["crawl"], ["prune", "--yes"]):
        assert main([*words, "--store", str(store)]) == 2
        assert "--config crawl.toml" in capsys.readouterr().err

    seed("a.test", "--store", store, "--config", "crawl.toml")
    assert in_force(store).archive_days == 0


def test_the_store_s_own_file_counts_after_an_edit_and_a_move(tmp_path, monkeypatch):
    Path("crawl.toml").write_text(OURS)
    seed("a.test")
    monkeypatch.chdir(shutil.copytree(tmp_path / "ours", tmp_path / "moved"))
    Path("crawl.toml").write_text("scope = 'web'")
    assert (in_force().scope, in_force().site, in_force().archive_days) == ("web", [], 3650)
    Path("crawl.toml").write_text("archive_days = 7")
    assert in_force().archive_days == 7


@pytest.mark.parametrize(
    ("line", "exclude", "is_used"),
    [
        ("delay_seconds = 3", "['/private']", True),
        ("", "[]", False),
        ("archive_days = 1", "['/private']", False),
        ("delay_seconds = 0.7", "['/private']", False),
        ("scope = 'domain'", "['/private']", False),
        ("allow_networks = ['127.0.46.5/32']", "['/private']", False),
    ],
)
def test_a_first_file_beside_the_store_is_used_unless_it_loosens_something(line, exclude, is_used):
    seed("a.test", "--set", "site=[{host='a.test', exclude=['/private']}]")
    Path("crawl.toml").write_text(f"{line}\n[[site]]\nhost = 'a.test'\nexclude = {exclude}")
    assert bool(open_store("crawl-store").file) is is_used


def test_a_pace_that_set_has_loosened_ends_with_the_first_new_host(capsys):
    seed("a.test", *QUICK, "--set", "linger_seconds=2")
    assert "delay_seconds is 0, and by default 1" in capsys.readouterr().err
    seed("https://www.a.test/more")
    seed("b.test", *QUICK)
    assert (in_force().delays("b.test"), in_force().ip_requests_per_second) == ((0, 0), 1000)
    seed("c.test")
    assert "does not carry over to a new host: delay_seconds is 1, and was 0" in capsys.readouterr().err
    settings = in_force()
    assert (settings.delays("c.test"), settings.ip_requests_per_second, settings.linger_seconds) == ((1, 0.5), 8, 2)


@pytest.mark.parametrize("delay", [0.1, 5])
def test_a_new_host_gets_the_pace_of_the_file(tmp_path, delay):
    (file := tmp_path / "other.toml").write_text(f"delay_seconds = {delay}")
    seed("a.test", "--config", file, "--set", "delay_seconds=0", "--set", "ip_requests_per_second=2")
    seed("b.test")
    assert (in_force().delay_seconds, in_force().ip_requests_per_second) == (delay, 2)


def test_a_private_seed_opens_its_address_only_where_it_was_typed():
    """Nothing is crawled here, since no server of the tests has such an address."""
    url = "http://10.9.8.7:8080/wiki"
    seed(url)
    shutil.copytree("crawl-store", "received")

    def check(location, **settings):
        store = open_store(location).store
        require_approved_seeds(store.blobs.location, store.head().store_id, Settings(**settings), [url])

    check("crawl-store")
    check("received", allow_networks=["10.9.8.0/24"])
    with pytest.raises(InputError, match="seed it again"):
        check("received")
    seed(url, "--store", "received")
    check("received")
