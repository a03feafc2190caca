"""`import`, with the archives of our own export and of wget, and with records as other crawlers write them."""

import gzip
import subprocess
import uuid
import zipfile

import brotli
import pytest

from roundcrawl.fetch.checkpoints import Checkpoints
from roundcrawl.operate.imports import importer
from roundcrawl.operate.imports.archive import Archive
from roundcrawl.operate.prune import documents_outside, prune
from roundcrawl.query.explain import explain
from roundcrawl.query.status import status
from roundcrawl.rounds.review import review
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings import Settings
from roundcrawl.store import leases
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, publish, redirect, robots
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.programs import require, running

DOCUMENTS = "SELECT * EXCLUDE (first_seen_at, last_changed_at, last_checked_at) FROM documents ORDER BY url"
SITE = "http://old.example"


def record(kind, url, block, year=2020, **fields):
    fields = {"Type": kind, "Target_URI": url, "Date": f"{year}-01-01T00:00:00Z", "Record_ID": uuid.uuid4()} | fields
    lines = "".join(f"WARC-{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items())
    return f"WARC/1.1\r\n{lines}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def response(url, body=None, *headers, status=200, kind="response", type_="text/html", **fields):
    body = article(url) if body is None else body
    head = "\r\n".join([f"HTTP/2 {status}", f"Content-Type: {type_}", *headers, "", ""]).encode()
    url = SITE + url if url.startswith("/") else url
    return record(kind, url, head + (body.encode() if isinstance(body, str) else body), **fields)


def chunked(data):
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (data[:99], data[99:], b""))


def warc(path, *records):
    path.write_bytes(b"".join(map(gzip.compress, records)))
    return path


def read(*paths):
    archive = Archive(paths, Settings())
    found = archive.captures(lambda mime_type: 5000 * (mime_type == "text/html"))
    return archive, {capture.url.removeprefix(SITE): capture for capture in found}


def test_an_exported_crawl_gives_the_same_documents_and_a_repeat_changes_nothing(town, tmp_path, command):
    requests = len(town.crawl.web.log)
    command(town.crawl, "export", "warc", tmp_path)
    new = Crawl(town.crawl.web, tmp_path, **town.crawl.settings)
    command(new, "import", tmp_path / "crawl-00000.warc.gz")
    assert new.sql(DOCUMENTS) == town.crawl.sql(DOCUMENTS)
    for rows in ("SELECT chunk_id FROM chunks ORDER BY ALL", "SELECT url, data FROM records ORDER BY ALL"):
        assert new.sql(rows) == town.crawl.sql(rows) != []
    assert not any(review(new.store, new.store.head()).faults.values())
    cursor = new.cursor()
    assert "Took 0 pages" in command(new, "import", tmp_path / "crawl-00000.warc.gz").err
    assert (new.feed(cursor), new.sql("FROM fetches"), len(town.crawl.web.log)) == ([], [], requests)
    command(new, "verify")


def test_the_warc_of_wget_gives_the_documents_of_a_crawl(tmp_path, command):
    web = Web(0.001)
    site = web.site("site")
    robots(site, "User-agent: *\nContent-Signal: ai-train=no\nDisallow: /private")
    site.pages |= {
        "/old": redirect("/a"),
        "/zipped": Reply(gzip.compress(article("zipped").encode()), headers={"Content-Encoding": "gzip"}),
        "/copy-of-a": publish(site, "/a"),
        "/hidden": Reply(article("hidden"), headers={"X-Robots-Tag": "noindex"}),
        "/latin": Reply(article("latin", lead="<p>Grüße</p>").encode("latin-1"), type="text/html; charset=latin1"),
        "/notes.txt": Reply("Some plain notes on the matter.", type="text/plain"),
        "/picture": Reply(b"\x89PNG\r\n\x1a\n" * 9, type="image/png"),
        "/blank": Reply(""),
    }
    publish(site, "/", [*site.pages.keys() - {"/robots.txt"}, "/missing", "/private"])
    (tmp_path / "new").mkdir()
    crawl, new = (Crawl(web, folder, scope="host", extractor="blocks") for folder in (tmp_path, tmp_path / "new"))
    with serving(web):
        crawl.seed().run()
        wget = [require("wget"), "-q", "-r", "--warc-file=site", "-P", "mirror", site.url()]
        subprocess.run(wget, cwd=tmp_path, timeout=100, check=False)  # exits 8, for the dead link
        requests = len(web.log)
        said = command(new, "import", tmp_path / "site.warc.gz").err
    assert new.sql(DOCUMENTS) == crawl.sql(DOCUMENTS)
    assert (len(new.documents()), len(web.log)) == (5, requests)
    assert new.reasons() == crawl.reasons() | {site.url("/private"): "scope"}
    assert all(words in said for words in ("Took 6 pages", "1  it redirects", "1  it is a robots.txt"))


@pytest.mark.parametrize("scope", ["host", "web"])
def test_a_later_crawl_revisits_what_is_seeded_and_leaves_the_rest_alone(tmp_path, command, scope):
    web = Web(0.001)
    ours, other, linked = (web.site(name, name=f"{name}.example") for name in ("ours", "other", "linked"))
    pages = {"/": article("home", ["/a", "/new"]), "/a": article("a")}
    ours.pages |= {path: Reply(html, headers={"ETag": '"1"'}) for path, html in pages.items()}
    publish(ours, "/new")
    feed = f'<link rel="alternate" type="application/rss+xml" href="{linked.url("/feed")}">'
    records = [response(ours.url(path), html, 'ETag: "1"') for path, html in pages.items()]
    records += [response(other.url(), article("other", ["/more", linked.url()], head=feed))]
    records += [response(other.url("/moved"), "", f"Location: {linked.url('/b')}", status=301)]
    crawl = Crawl(web, tmp_path, scope=scope, check_links=True)
    command(crawl, "import", warc(tmp_path / "a.warc.gz", *records))
    assert (status(crawl.store).due, explain(crawl.store, other.url()).next_due_at) == (0, None)
    with serving(web):
        requests = crawl.seed(ours.url()).run()
    assert {*web.lookups, *(request.host for request in requests)} == {ours.host}
    statuses = {request.target: request.status for request in requests}
    assert statuses == {"/robots.txt": 404, "/sitemap.xml": 404, "/": 304, "/a": 304, "/new": 200}
    with Runner(crawl.store) as runner:
        assert documents_outside(crawl.store).count == prune(runner, crawl.operator) == 0
    assert crawl.documents().keys() == {other.url(), *map(ours.url, ["/", "/a", "/new"])}
    command(crawl, "import", warc(tmp_path / "b.warc.gz", response(ours.url("/old")), response(other.url("/old"))))
    assert status(crawl.store).due == 1 and explain(crawl.store, ours.url("/old")).next_due_at


def test_only_what_is_newer_and_allowed_is_taken_and_no_host_is_slowed(tmp_path, command):
    crawl = Crawl(Web(0.001), tmp_path, scope="host")
    first = [*map(response, ["/a", "/b", "/c", "/d", "http://purged.example/"]), response("/soon", year=2999)]
    assert "1 response had no date" in command(crawl, "import", warc(tmp_path / "1.warc.gz", *first)).err
    command(crawl, "purge", "*.purged.example", "--reason", "asked to")
    cursor, hosts = crawl.cursor(), crawl.sql("FROM internal.hosts")
    second = [
        response("/a", article("older"), year=2019),
        response("/b", article("newer"), year=2021),
        response("/c", "", status=410, year=2021),
        response("/d", article("future"), year=2999),
        response("/soon", article("again"), year=2999),
        response("/busy", "", "cf-mitigated: challenge", "Retry-After: 9999", status=403),
        response("http://purged.example/", year=2021),
    ]
    said = command(crawl, "import", warc(tmp_path / "2.warc.gz", *second)).err
    assert sorted(crawl.feed(cursor)) == [("delete", f"{SITE}/c", "gone"), ("upsert", f"{SITE}/b", "changed")]
    assert all(words in said for words in ("3  the store has this answer", "1  an operator has blocked"))
    assert crawl.sql("FROM internal.hosts") == hosts
    dates = "SELECT year(last_changed_at), url FROM documents WHERE last_changed_at <= now() ORDER BY url"
    assert [year for year, _ in crawl.sql(dates)][:3] == [2020, 2021, 2020]
    assert len(crawl.sql(dates)) == len(crawl.documents()) == 4


def test_a_mass_change_is_held_as_in_a_crawl(tmp_path, store_location, command):
    crawl, paths = Crawl(Web(0.001), tmp_path, store_location), [f"/{number}" for number in range(30)]
    command(crawl, "import", warc(tmp_path / "1.warc.gz", *map(response, paths)))
    before = crawl.documents()
    parked = (response(path, article("parked", paragraphs=1), year=2021) for path in paths)
    assert "Took 0 pages" in command(crawl, "import", warc(tmp_path / "2.warc.gz", *parked)).err
    assert (crawl.documents(), crawl.sql("SELECT count(*) FROM held")) == (before, [(30,)])


def test_an_import_that_died_is_finished_by_the_next_which_waits_for_the_lease(tmp_path, command, monkeypatch):
    crawl, save = Crawl(Web(0.001), tmp_path, batch_urls=4), Checkpoints.save
    path = warc(tmp_path / "a.warc.gz", *(response(f"/{number}") for number in range(9)))

    def save_and_die(self, rows):
        save(self, rows)
        if crawl.documents():
            raise KeyboardInterrupt

    monkeypatch.setattr(importer, "_GROUP_CAPTURES", 2)
    monkeypatch.setattr(Checkpoints, "save", save_and_die)
    command(crawl, "import", path, status=1)
    assert len(crawl.documents()) == 4
    log, lease = tmp_path / "log", crawl.store.blobs.try_lease(leases.CRAWL)
    with running(crawl.command("import", path), log, ready=lambda: "Waiting" in log.read_text()) as process:
        with lease:
            assert len(crawl.documents()) == 4
        assert process.wait(200) == 0
    assert "Took 3 pages" in log.read_text()
    assert len(crawl.feed()) == len(crawl.documents()) == 9
    assert crawl.sql("SELECT last_request_at, held_until_at FROM internal.hosts") == [(None, None)]


def test_records_as_other_crawlers_write_them(tmp_path):
    html = article("one").encode()
    same = [
        response(
            f"<{SITE}/wget>", chunked(gzip.compress(html)), "Transfer-Encoding: chunked", "Content-Encoding: gzip"
        ),
        response("/brotli", brotli.compress(html), "Content-Encoding: br", Payload_Digest="sha256:1"),
        response("/common", html, "X-Crawler-Content-Encoding: gzip", "X-Crawler-Transfer-Encoding: chunked"),
        response("/unchunked", html, "Transfer-Encoding: chunked"),
        response("/again", "", "x-orig-content-encoding: br", kind="revisit", Payload_Digest="sha256:1"),
        response("/deduplicated", "", kind="revisit", Payload_Digest="sha256:1", Truncated="length"),  # as by wget
        response("/unzipped", html, "Content-Encoding: gzip", "Content-Length: 99"),
        response("/unbrotlied", html, "Content-Encoding: br"),
        record("resource", f"{SITE}/resource", html),
        response("/many", html, year=2021),
    ]
    others = [
        response("/many", year=2019),
        response("/many", status=503, year=2022),
        response("/many", "", "Location: /sign-in", status=302, year=2022),
        response("/many?utm_source=mail", "", "Location: /many", status=301, year=2022),
        response("/many", year=2023, Truncated="length", Payload_Digest="sha256:2"),
        response("/many", year=2024, Record_ID="<post>"),
        record("request", f"{SITE}/many", b"POST /many HTTP/1.1\r\n\r\n", Concurrent_To="<post>"),
        record("request", f"{SITE}/many", b"HEAD /many HTTP/1.1\r\n\r\n", Record_ID="<head>"),
        response("/many", "", year=2025, Concurrent_To="<head>"),
        response("/many", year=2999),
        response("/lost", "", kind="revisit", Payload_Digest="sha256:2"),
        response("/fragment", Resource_Type="xhr"),
        record("resource", f"urn:pageinfo:{SITE}/", b"{}"),
        response("/short", html, f"Content-Length: {len(html) + 1}"),
        response("/short-chunks", chunked(html)[:500], "Transfer-Encoding: chunked"),
        response("/bad-zip", b"\x1f\x8b" + html, "Content-Encoding: gzip"),
        response("/bomb", gzip.compress(html * 1000), "Content-Encoding: gzip"),
    ]
    with zipfile.ZipFile(tmp_path / "a.wacz", "w") as package:
        package.writestr("datapackage.json", "{}")
        package.writestr("archive/1.warc.gz", gzip.compress(b"".join(same[2:])))  # as a whole
        package.writestr("archive/2.warc", b"".join([*same[:2], *others]))
    archive, captures = read(tmp_path / "a.wacz")
    assert {path: capture.response.failure or capture.response.body for path, capture in captures.items()} == {
        **dict.fromkeys(["/wget", "/brotli", "/common", "/unchunked", "/again", "/resource", "/many"], html),
        **dict.fromkeys(["/deduplicated", "/unzipped", "/unbrotlied"], html),
        **{"/bad-zip": "bad_response", "/short": "truncated", "/short-chunks": "truncated", "/bomb": "too_large"},
    }
    assert (archive.faults, sorted(archive.left_out.values())) == ([], [1, 1, 1, 1, 2, 5])


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_damage_is_named_and_all_whole_records_are_read(tmp_path, pack):
    a, b, c = (pack(response(path)) for path in ("/a", "/b", "/c"))
    path = tmp_path / "file"
    for data, fault, kept in (
        (a + b[:-200], "cut short", ["/a"]),
        (a + b[:300] + b[400:] + c, "damaged", ["/a", "/c"]),
        (a + b"junk" * 9 + c, "damaged", ["/a", "/c"]),
    ):
        path.write_bytes(data)
        archive, captures = read(path)
        assert list(captures) == kept
        assert [
            each.startswith(f"{path} is {fault} after record 1, from byte {len(a):,}") for each in archive.faults
        ] == [True]


def test_plain_and_gzipped_files_may_be_joined(tmp_path):
    (path := tmp_path / "joined").write_bytes(response("/a") + gzip.compress(response("/b")) + response("/c"))
    archive, captures = read(path)
    assert (list(captures), archive.faults) == (["/a", "/b", "/c"], [])


def test_the_whole_records_of_a_wacz_that_is_cut_short_are_read(tmp_path):
    path = tmp_path / "a.wacz"
    with zipfile.ZipFile(path, "w") as package:
        package.write(warc(tmp_path / "data", response("/a"), response("/b")), "archive/data.warc.gz")
    size = path.write_bytes(path.read_bytes()[:-200])
    archive, captures = read(path)
    assert list(captures) == ["/a"]
    assert archive.faults == [f"{path} is cut short at byte {size:,}. All its whole records were read."]


def test_a_folder_stands_for_the_archives_below_it(tmp_path, command):
    crawl, folder = Crawl(Web(0.001), tmp_path), tmp_path / "archives"
    (folder / "2020").mkdir(parents=True)
    for name in ("index.cdxj", "._a.warc.gz"):
        (folder / name).write_text("Not an archive.")
    assert "there is no .warc" in command(crawl, "import", folder, status=2).err
    warc(folder / "a.warc.gz", response("/a"))
    (folder / "2020/B.WARC.open").write_bytes(response("/b"))
    said = command(crawl, "import", folder, "--set", "shards=1", folder / "a.warc.gz").err
    assert (sorted(crawl.documents()), "Left out" in said) == ([f"{SITE}/a", f"{SITE}/b"], False)


def test_a_file_that_is_no_warc_makes_no_store_and_does_not_stop_the_others(tmp_path, command):
    crawl, notes = Crawl(Web(0.001), tmp_path), tmp_path / "notes.txt"
    notes.write_text("Nothing here.")
    assert "missing.warc is not a file" in command(crawl, "import", "missing.warc", status=2).err
    assert f"{notes} is not a WARC" in command(crawl, "import", notes, status=2).err
    texts = warc(tmp_path / "a.warc.wet.gz", record("conversion", SITE, b"Only the text."))
    assert "have no response in them" in command(crawl, "import", texts, status=2).err
    assert not crawl.store.exists()
    assert (
        f"{notes} is not a WARC" in command(crawl, "import", notes, warc(tmp_path / "a", response("/")), status=1).err
    )
    assert list(crawl.documents()) == [f"{SITE}/"]
