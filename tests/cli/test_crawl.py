"""The installed command, as a user meets it."""

import os
import signal
import subprocess
import sys
from collections import Counter

import pytest

from tests.simweb.model import Web
from tests.simweb.pages import home, robots
from tests.simweb.server import serving
from tests.support.crawling import PROGRAM, Crawl
from tests.support.programs import wait_until


def roundcrawl(folder, *words, **options):
    command = [PROGRAM, *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=200, check=False, **options)


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    web = Web(delay=0)
    home(web.site("site"), ["/a"])
    with serving(web):
        crawl = Crawl(web, tmp_path_factory.mktemp("crawled")).seed()
        crawl.run()
    return crawl


def test_the_demo_is_not_mixed_up_with_a_later_crawl(tmp_path):
    done = roundcrawl(tmp_path, "demo", "--set", "delta_table=lake")
    assert not (tmp_path / "lake").exists()
    assert done.returncode == 0, done.stderr
    assert done.stdout == ""
    assert "holds 21 documents, with 1 more left out as copies" in done.stderr
    assert "\x1b" not in done.stderr
    assert roundcrawl(tmp_path, "crawl").returncode == 2

    web = Web(delay=0)
    home(site := web.site("real"), ["/a"])
    with serving(web):
        done = roundcrawl(tmp_path, "crawl", "--seeds", "-", "--max-pages", "1", input=f"{site.url()}\nnot a seed\n")
    assert "stdin: line 2" in done.stderr
    assert "set `contact`" in done.stderr
    assert roundcrawl(tmp_path, "sql", "select url from documents", "--format=csv").stdout.split() == [
        "url",
        site.url(),
    ]
    assert "holds a real crawl" in roundcrawl(tmp_path, "demo").stderr


def test_a_store_among_the_users_own_files_deletes_none_of_them(tmp_path):
    folders = ("tmp", "retired", "lists", "inbox", "rounds", "commits", "data", "data/sales")
    files = [tmp_path / folder / name for folder in folders for name in ("0.txt", "20250101-north.parquet")]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
        os.utime(file, (0, 0))
    for words in (["demo"], ["seed", "a.test"], ["pause"], ["reshard", "2"], ["compact"], ["verify"]):
        done = roundcrawl(tmp_path, *words, "--store", ".")
        assert done.returncode == 0, done.stderr
    assert [file for file in files if not file.exists()] == []


def test_the_demo_refuses_a_folder_that_has_a_dagster_folder_of_the_users(tmp_path):
    (tmp_path / "dagster").mkdir()
    assert "a --store of its own" in roundcrawl(tmp_path, "demo", "--store", ".").stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["dagster"]


def test_a_crawl_that_stored_nothing_says_why(tmp_path):
    web = Web(delay=0)
    robots(closed := web.site("closed"), "User-agent: *\nDisallow: /")
    with serving(web):
        said = Crawl(web, tmp_path).cli("crawl", closed.url(), f"http://nowhere.test:{web.port}/").stderr
    for words in (
        "Nothing was stored",
        "robots.txt forbids it",
        "(Disallow: /)",
        "DNS gave no address",
        "nowhere.test",
    ):
        assert words in said


def test_ctrl_c_saves_the_work_and_the_same_command_resumes(tmp_path):
    web = Web(delay=0.1)
    home(site := web.site("site"), [f"/{n}" for n in range(40)])
    with serving(web):
        crawl = Crawl(web, tmp_path)
        with subprocess.Popen(crawl.command("crawl", site.url()), stderr=subprocess.PIPE, text=True) as process:
            wait_until(lambda: len(web.log) > 8)
            process.send_signal(signal.SIGINT)
            assert "with the work saved" in process.communicate(timeout=60)[1]
        assert process.returncode == 1
        assert len(web.log) < 30
        crawl.cli("crawl", site.url())
    assert len(crawl.documents()) == 41
    assert max(Counter(request.target for request in web.log).values()) == 1


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["crawl", "--max-page", "3"], "--max-page"),
        (["crawl", "--max-pages", "0"], "--max-pages"),
        (["crawl", "http://exa mple/"], "exa mple"),
        (["crawl", "htps://a.test/"], "htps://a.test/"),
        (["crawl", "--seeds", "missing.txt"], "missing.txt"),
        (["crawl", "a.test", "--set", "delay=1"], "'delay'"),
        (["crawl", "a.test", "--set", "ca_file=missing.pem"], "missing.pem"),
        (["crawl", "a.test", "--set", "content=['epub']"], "epub"),
        (["crawl", "a.test", "--set", "site=[{host='a.test', fields={price='a[['}}]"], "fields.price"),
        (["crawl", "a.test", "--set", "site=[{host='a.test', headers_from_env={A='UNSET_TOKEN'}}]"], "UNSET_TOKEN"),
        (["crawl", "a.test", "--set", "proxy=https://127.0.0.1:9"], "proxy"),
        (["seed"], "give a URL"),
        (["sql", "select titel from documents"], "titel"),
        (["sql", "selec 1"], "selec"),
        (["block", "a.test"], "--reason"),
        (["block", "a.test", "--reason", "asked", "--until", "soon"], "soon"),
        (["block", "a.test", "--reason", "asked", "--until", "9999-12-31T23:59:59-05:00"], "no end time"),
        (["block", "a.test", "--reason", "asked", "--until", "9999-12-31T23:59:59.999999"], "no end time"),
        (["throttle", "a.test", "--reason", "asked", "--delay", "nan"], "nan"),
        (["recrawl"], "what to recrawl"),
        (["reshard", "5000"], "5000"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(crawl, words, named):
    before = crawl.store.blobs.list("")
    (line,) = crawl.cli(*words, status=2).stderr.splitlines()
    assert named in line
    assert crawl.store.blobs.list("") == before


def test_a_path_in_the_host_of_a_table_is_pointed_out(tmp_path):
    (tmp_path / "crawl.toml").write_text("[[site]]\nhost = 'a.test/private/'\nmax_pages = 0")
    done = roundcrawl(tmp_path, "seed", "a.test")
    assert (done.returncode, "'a.test/private/' covers that whole host" in done.stderr) == (0, True)


def test_reading_a_store_that_is_not_there_does_not_make_one(tmp_path):
    done = roundcrawl(tmp_path, "sql", "select 1")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "there is no store at" in done.stderr


@pytest.mark.parametrize(
    "words", [["--help"], ["sql", "from documents"], ["status"], ["explain", "a.test"], ["changes"]]
)
def test_commands_that_read_do_not_import_the_slow_libraries(crawl, words):
    command = [sys.executable, "-X", "importtime", *crawl.command(*words)]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "crawl_cli.main" in imported
    assert [name for name in ("dagster.", "numpy.", "pyarrow.") if name in imported] == []


def test_a_crawl_with_nothing_due_loads_none_of_the_slow_libraries(crawl):
    command = [sys.executable, "-X", "importtime", *crawl.command("crawl")]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "roundcrawl.rounds.loop" in said
    assert "Nothing is due" in said
    assert [name for name in ("dagster", "numpy.", "pyarrow.", "aiohttp", "boto3", "babel") if name in said] == []
