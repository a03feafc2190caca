import json
import re
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

from roundcrawl.extract.facts.entities import MOST_CHARACTERS, MOST_ENTITIES
from roundcrawl.extract.facts.names import read_names
from tests.extract.samples import BLOCKS, URL, parse, prose

STORY = f"<p>{prose(1, 60)}</p><p>{prose(2, 60)}</p>"
COMMENTS = """<div id=comments><div class=comment-author><b class=fn>Troll Face</b></div>
    <time datetime=2024-06-09>9 June</time></div>"""
TEASER = """<div><h3><a href=/other>Another story</a></h3><span class=author>Cy Other</span>
    <time datetime=2019-01-01></time><a rel=tag href=/tag/x>other</a></div>"""


def json_ld(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def facts(markup):
    page = parse(markup, options=BLOCKS)
    days = [moment and moment.date().isoformat() for moment in (page.published_at, page.modified_at)]
    return page.headline, page.authors, *days, page.tags


def test_the_main_entity_comes_before_meta_tags_and_those_before_the_byline():
    graph = [
        {"@type": "NewsArticle", "headline": "Other", "url": "/other", "datePublished": "2019-01-01", "author": "Cy"},
        {"@type": "Person", "@id": "#ann", "name": "Ann Lee"},
        {
            "@type": "BlogPosting",
            "comment": [{"@type": "Comment", "datePublished": "2024-06-09T10:00:00Z", "author": "Troll"}],
            "headline": "Tides &amp; winds",
            "author": {"@id": "#ann"},
            "datePublished": "2021-03-04T10:00:00Z",
            "dateModified": "2021-03-05",
            "keywords": ["sea", "Sea", "moon"],
        },
    ]
    meta = """<meta name=author content="Bo Berg"><meta property=article:published_time content=2022-01-02>
        <meta property=article:tag content=wind>"""
    body = f"""<title>Tides & winds | Post</title><article><h1>Tides & winds</h1><p class=byline>By Di Dahl</p>
        <time datetime=2023-05-06></time>{STORY}<a rel=tag href=/tag/a>ebb</a></article>"""
    headline = "Tides & winds"
    assert facts(json_ld({"@graph": graph}) + meta + body) == (
        *(headline, ["Ann Lee"], "2021-03-04", "2021-03-05", ["sea", "moon"]),
    )
    assert facts(json_ld(graph[0]) + meta + body) == (headline, ["Bo Berg"], "2022-01-02", None, ["wind"])
    assert facts(body) == (headline, ["Di Dahl"], "2023-05-06", None, ["ebb"])


def test_no_fact_is_taken_from_a_comment_a_teaser_a_menu_or_the_text():
    header = "<header><h1><a href=/>The Post</a></h1><span class=date>1 May 2026</span></header>"
    review = """<div itemscope itemtype=https://schema.org/Comment><meta itemprop=datePublished content=2024-06-09>
        <meta itemprop=author content=Troll></div>"""
    text = "<p>The pier was opened on <time datetime=1901-03-04>4 March 1901</time> by the mayor of the town.</p>"
    markup = f"<title>Tides - The Post</title>{header}{TEASER}<div><h2>Tides</h2>{text}{STORY}</div>{COMMENTS}{review}"
    assert facts(markup) == ("Tides", [], None, None, [])


def test_a_date_may_stand_above_the_headline_but_not_in_a_table():
    table = "<table><tr><th>Day<tr><td>9 May 2026</table>"
    assert facts(f"<main><div><p>4 March 2025</p><h1>Tides</h1></div>{table}{STORY}</main>")[2] == "2025-03-04"
    assert facts(f"<p>4 March 2025</p><h1>Tides</h1>{table}{STORY}")[2] is None


def test_the_byline_is_found_beside_a_headline_that_is_no_heading():
    markup = f"""<title>High water - Post</title><div class=date>1 May 2026</div>
        <div><div class=title>High water</div><p>4 March 2025</p>{STORY}</div>"""
    assert facts(markup)[:3] == ("High water", [], "2025-03-04")


@pytest.mark.parametrize(
    ("path", "day"),
    [
        *((path, "2025-03-04") for path in ("2025/3/4/tides", "20250304/tides", "2025/0304/tides", "2025-03/04/tides")),
        *((path, None) for path in ("id/20250304", "20251399/tides", "2025/03/04/page/2", "2025/03/tides")),
    ],
)
def test_a_day_in_the_url(path, day):
    moment = parse(f"<h1>Tides</h1>{STORY}", url=f"https://example.org/{path}").published_at
    assert (moment and moment.date().isoformat()) == day


def test_a_date_that_is_marked_below_the_text_comes_before_one_that_the_text_begins_with():
    markup = f"<main><div><div><h1>Tides</h1><p>1 May 1901</p></div></div>{STORY}<time datetime=2025-03-04></time>"
    assert facts(markup)[2] == "2025-03-04"


def test_a_byline_may_follow_the_text():
    markup = f"""<main><div><div><h1>Tides</h1></div></div>{STORY}<footer>
        <div class=post-date><time datetime=2025-04-26T09:30:00+00:00>April 26, 2025</time></div>
        <a href=/category/howto/ rel=tag>howto</a><a href=/tag/sea/ rel=tag>sea</a>
        <div class=post-author><p class=post-author__name>Editor South</p></div></footer>{COMMENTS}</main>"""
    assert facts(markup) == ("Tides", ["Editor South"], "2025-04-26", None, ["sea"])


@pytest.mark.parametrize(
    ("language", "byline", "authors", "published", "modified"),
    [
        ("en", "By Ann Lee and Bo Berg | March 4th, 2025 | 5 min read", ["Ann Lee", "Bo Berg"], "2025-03-04", None),
        (
            "en",
            "<span>Updated</span> <time>5 March 2025</time> <time>4 March 2025</time>",
            [],
            "2025-03-04",
            "2025-03-05",
        ),
        ("en", "Published 4 March 2025, updated 5 March 2025", [], "2025-03-04", "2025-03-05"),
        ("en", "<span class=date>03/04/2025</span>", [], None, None),
        ("en", "<span class=date>3 days ago</span>", [], None, None),
        ("de", "Von <a href=/p>Jörg Maß</a> <span>04.03.2025, 10:15 Uhr</span>", ["Jörg Maß"], "2025-03-04", None),
        ("fr", "Par Zoé Roux, le 1er mars 2025", ["Zoé Roux"], "2025-03-01", None),
        (
            "es",
            "<i>Por José Ortega y Gasset</i><i>4 de marzo de 2025</i>",
            ["José Ortega y Gasset"],
            "2025-03-04",
            None,
        ),
        ("ru", "<i>Автор: Анна Ли</i><i>4 марта 2025 \u0433.</i>", ["Анна Ли"], "2025-03-04", None),
        ("en", "<span class=date>Updated 5 March 2025</span>", [], None, "2025-03-05"),
        ("", "<i>Γράφει η Άννα Λη</i><i>4 Μαρτίου 2025</i>", ["Άννα Λη"], "2025-03-04", None),
        ("ar", "<i>كتب سيد علي</i><i>٤ آذار ٢٠٢٥</i>", ["سيد علي"], "2025-03-04", None),
        ("pl", "<i>Autor: Jan Kot</i><i>4 marca 2025</i>", ["Jan Kot"], "2025-03-04", None),
        ("zh", "本报记者 王明", ["王明"], None, None),
        ("zh", "2025年3月4日 10:15 来源\uff1a日报 作者\uff1a王明", ["王明"], "2025-03-04", None),
        *(
            (language, byline, [author], "2025-03-04", None)
            for language, byline, author in (
                ("en", "Posted on March 4, 2025 at 10:15 am by Ann Lee in News", "Ann Lee"),
                ("en", "Photo by Cy Other<br>Words by Ann Lee · Tue 4 Mar 2025", "Ann Lee"),
                ("de", "Veröffentlicht am 4. März 2025 von Jörg Maß", "Jörg Maß"),
                ("de", "Geschrieben von <a href=/u/1>Jörg Maß</a> am 04.03.2025", "Jörg Maß"),
                ("de", "Text: Jörg Maß, Fotos: Eva Roth<br>4. März 2025", "Jörg Maß"),
                ("fr", "Publié le 4 mars 2025 à 10h15 par Zoé Roux", "Zoé Roux"),
                ("fr", "<span class=auteur>Zoé Roux</span> <span>mardi 4 mars 2025</span>", "Zoé Roux"),
                ("it", "Scritto da Gio Neri il 4 marzo 2025", "Gio Neri"),
                ("fi", "Kirjoittaja: Aino Koski<br>4. maaliskuuta 2025", "Aino Koski"),
                ("hu", "Szerző: Kis Anna 2025. 03. 04.", "Kis Anna"),
                ("tr", "Ali Can taraf\u0131ndan 4 Mart 2025 tarihinde", "Ali Can"),
                ("lt", "Autorius: Jonas Kas<br>2025 m. kovo 4 d.", "Jonas Kas"),
                ("lv", "Autors: Jānis Kas<br>2025. gada 4. marts", "Jānis Kas"),
                ("vi", "Tác giả: Nguyễn An<br>ngày 4 tháng 3 năm 2025", "Nguyễn An"),
                ("th", "โดย สมชาย ใจดี<br>4 มี.ค. 2568", "สมชาย ใจดี"),
                ("he", "מאת דן לוי<br>4 במרץ 2025", "דן לוי"),
                ("ar", "بقلم: سيد علي<br>4 مارس، 2025", "سيد علي"),
                ("ja", "令和7年3月4日 文\uff1d山田 太郎", "山田 太郎"),
                ("ko", "홍길동 기자<br>입력 2025.03.04 10:15", "홍길동"),
                ("zh-TW", "記者王明\uff0f台北報導<br>2025/03/04 10:15", "王明"),
            )
        ),
        ("fr", "Mise à jour le 6 mars 2025<br>Publié le 4 mars 2025", [], "2025-03-04", "2025-03-06"),
        ("en", "<span>Sort by</span> <a href=/s>Lowest Price</a>", [], None, None),
    ],
)
def test_bylines(language, byline, authors, published, modified):
    markup = f"<html lang={language}><h1>Tides</h1><div>{byline}</div>{STORY}"
    assert facts(markup)[1:4] == (authors, published, modified)


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("Lee, Ann", ["Lee, Ann"]),
        ("By Ann Lee, PhD", ["Ann Lee"]),
        ("Ann Lee, Senior Reporter", ["Ann Lee"]),
        ("Food and Drug Administration", ["Food and Drug Administration"]),
        ("Posted by ann on March 4, 2025", ["ann"]),
        ("Di Dahl", ["Di Dahl"]),
        ("https://social.test/ann", []),
    ],
)
def test_names(line, names):
    assert read_names(line) == names


@pytest.mark.parametrize(
    ("markup", "headline"),
    [
        ("<title>Tides - a guide | Post</title><meta property=og:site_name content=Post>", "Tides - a guide"),
        ("<title>Post: news</title><h1 class=logo>Post</h1><h1>High water<a class=headerlink>#</a></h1>", "High water"),
        ("<title>港口重新开放_新闻_日报</title>", "港口重新开放"),
        ("<title>High water</title><h1><span>Title:</span>High water</h1>", "High water"),
        ("<title>Tides | Post Sport</title><meta property=og:site_name content=Post><h1>Tides</h1>", "Tides"),
        (json_ld({"@type": "Article", "headline": "Tides | Post Sport", "publisher": "Post"}), "Tides"),
        (
            "<title>Kurier: Der Hafen ist offen</title><h1>Kurier</h1><h2>Der Hafen ist offen</h2>",
            "Der Hafen ist offen",
        ),
        ("<title>港が再開しました【港新聞】</title><h1>港新聞</h1><h2>港が再開しました</h2>", "港が再開しました"),
        ("<title>항구 다시 열려 < 사회 - 항구일보</title><h3>항구 다시 열려</h3>", "항구 다시 열려"),
        ("<h1><span class=sr-only>Neu: </span>Der Ha&shy;fen</h1>", "Der Hafen"),
        ("<h1><ruby>港<rt>みなと</rt></ruby>が再開</h1>", "港が再開"),
        ("<h1><span>Storm</span><span>Port is shut</span></h1>", "Storm Port is shut"),
        ("<p>Nothing", None),
    ],
)
def test_headlines(markup, headline):
    assert facts(markup)[0] == headline


def test_the_documented_query_finds_products_in_every_syntax():
    offers = [{"price": 1, "priceCurrency": "EUR"}, {"@id": "#large"}]
    graph = [{"@type": ["Product", "Thing"], "name": "A", "offers": offers}, {"@id": "#large", "price": "2"}]
    listed = {"@type": "ListItem", "item": {"@type": "Product", "name": "B", "offers": [{"lowPrice": 3}]}}
    page = parse(
        json_ld({"@context": "https://schema.org", "@graph": graph})
        + json_ld({"@type": "ItemList", "itemListElement": [listed]})
        + """<meta property=og:type content=product><meta property=og:title content=E>
        <meta property=product:price:amount content=6><meta property=product:price:currency content=SEK>
        <div itemscope itemtype=http://schema.org/Product><b itemprop=name> C </b>
        <p itemprop=offers itemscope itemtype=http://schema.org/Offer><meta itemprop=price content=4></div>
        <div vocab=https://schema.org/ typeof=Product><b property=name>D</b>
        <p property=offers typeof=Offer><span property=price>5</span></div>"""
    )
    connection = duckdb.connect()
    connection.register("stored", pa.Table.from_pylist(page.entities))
    connection.execute(f"CREATE VIEW entities AS SELECT '{URL}' AS url, type, data::JSON AS data FROM stored")
    query = re.search(r"```sql\n(.*?)```", (Path(__file__).parents[2] / "docs/metadata.md").read_text(), re.S)[1]
    assert [row[1:] for row in connection.sql(query).fetchall()] == [
        *(("A", 1, "EUR"), ("A", 2, None), ("B", 3, None), ("C", 4, None), ("D", 5, None), ("E", 6, "SEK"))
    ]
    assert {entity["source"] for entity in page.entities} == {"json-ld", "microdata", "rdfa", "opengraph"}


def test_entities_are_bounded_and_odd_ones_cost_no_page():
    assert len(parse(json_ld([{"name": "x"}] * 5000)).entities) == MOST_ENTITIES
    large = parse(json_ld([{"name": "x" * 20_000}] * 100)).entities
    assert 0 < sum(len(entity["data"]) for entity in large) <= MOST_CHARACTERS
    odd = [{"@type": [1, {}], "@id": [], "author": [[None], {"name": {}}], "url": 3, "datePublished": {}}, {"@type": 1}]
    circle = "<p itemscope itemref=a><b id=a itemprop=x itemscope itemref=b></b><b id=b itemprop=y itemscope itemref=a>"
    assert facts(json_ld(odd) + "<h1>Tides</h1>" + circle) == ("Tides", [], None, None, [])
