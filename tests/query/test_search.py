import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest
import tantivy
from hypothesis import given, settings
from hypothesis import strategies as st

import roundcrawl
from roundcrawl.errors import InputError
from roundcrawl.operate.backup import backup
from roundcrawl.operate.upkeep import compact
from roundcrawl.query.followers.search import FILES, index, index_folder
from roundcrawl.query.followers.search.words import TermCutter, analyzer, plain_text, words_of
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.model import Reply, Web
from tests.simweb.server import serving
from tests.support.crawling import Crawl

DATA = Path(__file__).parents[1] / "data"
TEXTS = {
    "/en": ("en", "The herons were running to the café. They met in the old mill, as the war ended."),
    "/plan": ("en", "A plan for the mill, which is old. It names C and join, a path, an os and init."),
    "/code": ("en", "Call <code>os.path.join</code> in __init__ or lru_cache, and write C++ or C#."),
    "/de": ("de", "Die Häuser an der Straße waren alt, und die Pläne auch."),
    "/fr": ("fr", "La sécurité des chevaux est assurée."),
    "/el": ("el", "Η θάλασσα είναι ήρεμη."),  # noqa: RUF001
    "/zh": ("zh", "北京大学的图书馆很大。"),
    "/ja": ("ja", "東京の天気は晴れです。コーヒーを飲みます。"),
    "/ko": ("ko", "서울은 한국의 수도입니다."),
    "/th": ("th", "แมวชอบกินปลาทุกวัน"),
    "/th3": ("th", "ดื่มน้ำเย็น"),
    "/hy": ("hy", "Երևան քաղաքը"),
    "/signs": ("en", "Stir ½ cup of Zestol™ into the 𝐬𝐚𝐟𝐟𝐫𝐨𝐧."),  # noqa: RUF001
    "/ar": ("ar", "\ufedb\ufe98\ufe8e\ufe8f"),  # each letter in its joined shape, as many PDFs have it
    "/th2": ("th", "แม่ของฉันมาแล้ว"),
}
KILLED_AFTER_ITS_COMMIT = """
import os, sys, roundcrawl
from roundcrawl.query.followers.search.index import SearchFollower
save = SearchFollower._save
def die(self, **changes):
    if "bookmarks" in changes and changes["bookmarks"].finished.round > self.version():
        os._exit(9)
    save(self, **changes)
SearchFollower._save = die
roundcrawl.search(sys.argv[1], "heron")
"""


def page(body, title="Page", language="en", links=()):
    menu = "".join(f'<a href="{link}">.</a>' for link in links)
    return Reply(f'<html lang="{language}"><title>{title}</title><nav>{menu}</nav><main>{body}</main></html>')


def sections(*texts):
    return "".join(f'<h2 id="s{at}">Part {at}</h2><p>{text}</p>' for at, text in enumerate(texts))


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    web = Web(delay=0, settings={"shards": 1})
    site, other = web.site("texts", name="www.texts.example"), web.site("other", name="blog.other.example")
    site.pages |= {path: page(f"<p>{text}</p>", language=language) for path, (language, text) in TEXTS.items()}
    site.pages["/long"] = page(sections(*(f"Otter otter otter number {number}." for number in range(230))))
    site.pages["/short"] = page("<p>Once an otter came by here, late on a long day in the autumn.</p>")
    site.pages["/edited"] = page(sections("A kingfisher sat here.", "A wren sang there."), "Birds")
    site.pages["/table"] = page("<p>Seen.</p><table><tr><th>Kind<th>Count<tr><td>Plover<td>3<tr><td>Tern<td>4</table>")
    site.pages["/z-linked"], site.pages["/a-lone"] = page("<p>Badger one.</p>"), page("<p>Badger two.</p>")
    site.pages["/"] = page("<p>Welcome.</p>", links=list(site.pages))
    other.pages["/"] = page("<p>The ZQXJVKWY of a heron.</p>", "\x1b[2J Secret", links=[site.url("/z-linked")])
    with serving(web):
        crawl = Crawl(web, tmp_path_factory.mktemp("search"), extractor="blocks", linger_seconds=0.5).seed()
        crawl.run()
        yield crawl, site, other


@pytest.fixture
def copy(crawled, tmp_path):
    shutil.copytree(crawled[0].location, tmp_path / "store", ignore=shutil.ignore_patterns("roundcrawl-search"))
    return Crawl(crawled[0].web, tmp_path, **crawled[0].settings)


def paths(crawl, query, **options):
    return ["/" + hit.url.split("/", 3)[3] for hit in roundcrawl.search(crawl.location, query, **options)]


def edit(crawl, site, monkeypatch, pages):
    for path, reply in pages.items():
        monkeypatch.setitem(site.pages, path, reply)
    crawl.operator.recrawl([site.url(path) for path in pages])
    crawl.run()


def stored_chunks(store):
    searcher = tantivy.Index.open(str(index_folder(store) / FILES)).searcher()
    found = searcher.search(tantivy.Query.all_query(), 1000).hits
    return sorted(json.loads(searcher.doc(address)["chunk"][0])["chunk_id"] for _, address in found)


def has_secret(folder):
    return any(b"ZQXJVKWY" in path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("query", "expected", "marked"),
    [
        ("runs", ["/en"], "**running**"),
        ("CAFE", ["/en"], "**café**"),
        ("cafe\u0301", ["/en"], "**café**"),
        ("Where do herons run?", ["/en", "/"], "**herons** were **running**"),
        ("haus", ["/de"], "**Häuser**"),
        ("strasse", ["/de"], "**Straße**"),
        ("plane", ["/de"], "**Pläne**"),  # its German stem is an English word
        ("securite cheval", ["/fr"], "**sécurité** des **chevaux**"),
        ("ΘΑΛΑΣΣΑ", ["/el"], "**θάλασσα**"),
        ("图书馆", ["/zh"], "的**图书馆**很"),
        ("图书馆在哪里", ["/zh"], "的**图书馆**很"),
        ("東京", ["/ja"], "**東京**の"),
        ("ｺｰﾋｰ", ["/ja"], "**コーヒー**を"),
        ("서울에서", ["/ko"], "**서울**은"),
        ("แมว", ["/th"], "**แมว**ชอบ"),
        ("ปลาทอง", ["/th"], "**ปลา**"),
        ("น้ำ", ["/th3"], "**น้ำ**"),
        ("Երևան", ["/hy"], "**Երևան**"),
        ("½", ["/signs"], "**½**"),
        ("Zestol™", ["/signs"], "**Zestol**™"),
        ("saffron", ["/signs"], "**𝐬𝐚𝐟𝐟𝐫𝐨𝐧**"),  # noqa: RUF001
        ("𝐫𝐮𝐧𝐬", ["/en"], "**running**"),  # noqa: RUF001
        ("كتاب", ["/ar"], "**\ufedb\ufe98\ufe8e\ufe8f**"),
        ("os.path.join()", ["/code"], "**os.path.join**"),
        ("__init__", ["/code"], "**__init__**"),
        ("c++", ["/code"], "**C++** or C#"),
        ("lru cache", ["/code"], "**lru_cache**"),
        ('"old mill"', ["/en"], "the **old mill**,"),
        ("“old mill” unheard", ["/en"], "**old mill**"),
        ("« old mill »", ["/en"], "**old mill**"),
        ("「mill which」", ["/plan"], "**mill, which**"),
        ("plan -c", ["/plan", "/de"], "**plan**"),
        ("plover", ["/table"], "| Kind | Count | | **Plover** | 3 |"),
        ("mill -herons", ["/plan"], "**mill**"),
        ('mill -"old mill"', ["/plan"], "**mill**"),
        ('"kingfisher', ["/edited"], "**kingfisher**"),
        ("war AND (nothingness", ["/en"], "**war**"),
        ("heron site:other.example", ["/"], "**heron**"),
        ("heron -site:other.example", ["/en"], "**herons**"),
        ("heron HOST:Texts.example", ["/en"], "**herons**"),
        ("language:fr-CA", ["/fr"], "La sécurité"),
    ],
)
def test_a_query_finds_its_pages_and_marks_its_words(crawled, query, expected, marked):
    assert paths(crawled[0], query) == expected
    assert marked in roundcrawl.search(crawled[0].location, query)[0].snippet


def test_filters_limits_and_variety(crawled):
    crawl = crawled[0]
    ((kind,),) = crawl.sql("SELECT kind FROM documents WHERE url LIKE '%/en'")
    assert paths(crawl, "heron", host="*.other.example") == ["/"]
    assert paths(crawl, "heron", host="http://texts.example/", kind=kind, language="EN") == ["/en"]
    for filters in ({"host": "other.example"}, {"kind": "file"}, {"language": "de"}):
        assert paths(crawl, "heron", **filters) == []
    assert paths(crawl, "otter", limit=3).count("/short") == 1
    scores = [hit.score for hit in roundcrawl.search(crawl.location, "otter", 10**30)]
    assert (len(scores), scores) == (231, sorted(scores, reverse=True))
    assert [paths(crawl, query) for query in ("", "?!", "-heron", '""', "unheard")] == [[]] * 5
    with pytest.raises(InputError, match="above 0"):
        paths(crawl, "heron", limit=0)


@settings(max_examples=150)
@given(st.lists(st.text(st.characters()) | st.sampled_from([*'-" :\ud800ﬁİ京แ', "site:", "kind:", "the", "mill"])))
def test_any_query_is_answered(crawled, pieces):
    assert len(paths(crawled[0], "".join(pieces), limit=2)) <= 2


@given(
    st.lists(st.text() | st.sampled_from([*" \n\xa0._+#", "C", "__", "3", "Häuser", "Running", "京"])).map("".join),
    st.sampled_from(["english", "german", "turkish"]),
)
def test_a_text_that_is_cut_piece_by_piece_has_the_terms_of_the_whole(text, stemmer):
    cutter, expected = TermCutter(), [words_of(text), analyzer(stemmer).analyze(text)]
    cutter.cut(text, "french")
    for _ in range(2):
        assert [[term for term in terms.split(" ") if term] for terms in cutter.cut(text, stemmer)] == expected


def test_markup_is_left_out_but_code_is_not_touched():
    markdown = "## A **b** [c](http://d.example/e) \\_\\_f\\_\\_ `*g\\.`\n\n```python\n# h[0]\n```"
    assert plain_text(markdown).split() == ["A", "b", "c", "__f__", "*g\\.", "#", "h[0]"]


def test_the_command(crawled, command):
    crawl, site, _ = crawled
    hit = json.loads(command(crawl, "search", "wren", "--json").out)
    assert (hit["link"], hit["title"], hit["headings"]) == (site.url("/edited#s1"), "Birds", ["Part 1"])
    assert hit["snippet"] == "Part 1 A **wren** sang there."
    shown = command(crawl, "search", "-html", "heron", "--limit", "5", "-mill").out
    assert "Secret" in shown and "\x1b" not in shown and "/en" not in shown
    assert "Nothing matches" in command(crawl, "search", "unheard").err


def test_an_edit_costs_one_chunk_and_no_change_costs_no_query(crawled, copy, monkeypatch):
    site, written, document = crawled[1], [], index._document
    assert paths(copy, "kingfisher") == ["/edited"]
    monkeypatch.setattr(index, "_document", lambda *given: written.append(given) or document(*given))
    edit(copy, site, monkeypatch, {"/edited": page(sections("A dipper sat here.", "A wren sang there."), "Birds")})
    assert (paths(copy, "kingfisher"), paths(copy, "dipper"), len(written)) == ([], ["/edited"], 1)

    renamed = page(sections("A dipper sat here.", "A wren sang there."), "Songsters", "nl")
    edit(copy, site, monkeypatch, {"/edited": renamed, "/fr": Reply(status=410)})
    compact(copy.store)
    assert paths(copy, "songsters", language="nl") == ["/edited"] * 2
    assert paths(copy, "birds chevaux") == []
    assert stored_chunks(copy.store) == sorted(each for (each,) in copy.sql("SELECT chunk_id FROM chunks"))

    monkeypatch.delattr(duckdb, "connect")
    assert paths(copy, "dipper") == ["/edited"]


def test_ranks_order_equal_matches_and_rewrite_no_chunk(copy, command, monkeypatch):
    before = roundcrawl.search(copy.location, "badger")
    command(copy, "rank")
    monkeypatch.delattr(index, "_document")
    first, second = roundcrawl.search(copy.location, "badger")
    assert before[0].score == before[1].score
    assert first.url.endswith("/z-linked") and first.score > second.score


def test_a_purge_leaves_no_byte_and_an_index_elsewhere_drops_the_text(crawled, copy, command, monkeypatch, tmp_path):
    with monkeypatch.context() as read_only:
        read_only.setenv("XDG_CACHE_HOME", str(cache := tmp_path / "cache"))
        read_only.setattr(os, "access", lambda path, _: not Path(path).is_relative_to(copy.location))
        assert paths(copy, "ZQXJVKWY") == ["/"]
        assert index_folder(copy.store).stat().st_mode & 0o077 == 0
    assert paths(copy, "ZQXJVKWY") == ["/"]
    assert has_secret(cache) and has_secret(index_folder(copy.store))

    assert "Deleted the search index" in command(copy, "purge", crawled[2].host, "--reason", "asked").err
    assert has_secret(cache) and not has_secret(index_folder(copy.store))
    assert paths(copy, "ZQXJVKWY heron") == ["/en"]
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.setattr(os, "access", lambda path, _: not Path(path).is_relative_to(copy.location))
    assert paths(copy, "ZQXJVKWY heron") == ["/en"]
    assert not has_secret(cache)


def test_a_refused_use_leaves_no_byte_either(crawled, copy, monkeypatch, tmp_path):
    other, folder = crawled[2], index_folder(copy.store)
    copy.configure(use=["search"])
    assert paths(copy, "ZQXJVKWY") == ["/"]
    shutil.copytree(folder, elsewhere := tmp_path / "elsewhere")
    edit(copy, other, monkeypatch, {"/": replace(other.pages["/"], headers={"Content-Signal": "search=no"})})
    assert has_secret(elsewhere) and not has_secret(folder)

    shutil.copytree(elsewhere, folder, dirs_exist_ok=True)  # as on a machine that has not crawled
    assert paths(copy, "ZQXJVKWY heron") == ["/en"]
    assert not has_secret(folder)
    monkeypatch.delattr(index, "_document")  # an old refusal has it built no more
    edit(copy, crawled[1], monkeypatch, {"/fr": Reply(status=410)})
    assert paths(copy, "heron chevaux") == ["/en"]


def test_a_restored_store_and_a_killed_update(crawled, copy, monkeypatch, tmp_path):
    site, folder = crawled[1], index_folder(copy.store)
    assert paths(copy, "kingfisher") == ["/edited"]
    backup(copy.store, Store.at(str(tmp_path / "backup")))
    assert verify(copy.store) == [] and not (tmp_path / "backup" / folder.name).exists()
    edit(copy, site, monkeypatch, {"/edited": page(sections("A dipper sat here.", "A wren sang there."), "Birds")})
    assert subprocess.run([sys.executable, "-c", KILLED_AFTER_ITS_COMMIT, copy.location], check=False).returncode == 9
    shutil.copytree(folder, tmp_path / "backup" / folder.name)
    assert (paths(copy, "kingfisher"), paths(copy, "dipper")) == ([], ["/edited"])

    shutil.rmtree(copy.location)
    (tmp_path / "backup").rename(copy.location)
    edit(copy, site, monkeypatch, {"/fr": Reply(status=410)})  # the same round as the one that was lost
    assert (paths(copy, "kingfisher"), paths(copy, "dipper chevaux")) == (["/edited"], [])


def test_a_damaged_or_foreign_index_is_built_again(copy, monkeypatch):
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda _: paths(copy, "wren"), range(3))) == [["/edited"]] * 3
    files = index_folder(copy.store) / FILES
    for pattern in ("*.idx", "*.store", "meta.json", "state", "ranks"):
        for damage in (lambda file: file.write_bytes(bytes(file.stat().st_size)), Path.unlink):
            damage(next(files.glob(pattern)))
            assert paths(copy, "wren") == ["/edited"], pattern
    (files / "state").write_text((files / "state").read_text().replace(index._RELEASE, "another"))
    assert "Building" in copy.cli("search", "wren").stderr


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_store_in_the_place_of_another(copy, version):
    assert paths(copy, "kingfisher")
    for folder in ("commits", "data", "lists"):
        shutil.rmtree(Path(copy.location, folder))
    shutil.copytree(DATA / f"store-format-{version}", copy.location, dirs_exist_ok=True)
    url, text = min(copy.documents().items())
    assert url in [hit.url for hit in roundcrawl.search(copy.location, text[-200:])]
    assert (paths(copy, "kingfisher"), copy.store.head().format) == ([], version)


def test_a_store_that_is_empty_or_missing(tmp_path):
    with pytest.raises(InputError, match="there is no store"):
        roundcrawl.search(tmp_path, "heron")
    assert list(tmp_path.iterdir()) == []
    Store.at(str(tmp_path)).create()
    assert roundcrawl.search(tmp_path, "heron os.path") == []


def test_a_store_on_s3(crawled, s3_location, tmp_path, command):
    crawl = Crawl(crawled[0].web, tmp_path, s3_location, **crawled[0].settings)
    backup(crawled[0].store, crawl.store)
    before = crawl.store.blobs.list("")
    assert paths(crawl, "ZQXJVKWY") == ["/"]
    assert crawl.store.blobs.list("") == before and has_secret(index_folder(crawl.store))
    command(crawl, "purge", crawled[2].host, "--reason", "asked")
    assert not has_secret(index_folder(crawl.store))
    assert paths(crawl, "ZQXJVKWY heron") == ["/en"]
