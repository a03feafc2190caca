import json
import tomllib

import pytest

import roundcrawl
from roundcrawl.errors import InputError
from roundcrawl.extract.html import HtmlExtractor
from roundcrawl.extract.parsing import PageParser
from roundcrawl.extract.records import Source
from roundcrawl.operate.upkeep import reprocess
from roundcrawl.rounds.review import Check, review
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings.loading import settings_from
from tests.simweb.model import Reply, Web
from tests.simweb.pages import prose
from tests.simweb.server import serving
from tests.support.crawling import Crawl

RULES = tomllib.loads("""
[[site]]
host = "*"
keep = ["main"]
fields = { next = "a.next::attr(href)", offer = ".offer" }

[[site.records]]
name = "products"
url = '/catalogue/'
each = "li.product"

[site.records.fields]
title = "h2::text"
sku = "::attr(data-sku)"
link = "a::attr(href)"
price = { css = ".price", type = "number" }
added = { css = "time", type = "date" }
tags = { css = ".tag", many = true }
""")


def listing(*prices, offer="10", product="product"):
    items = "".join(
        f'<li class="{product}" data-sku="k{number}"><h2><a href="../item/{number}#top">Kettle<br>{number}</a></h2>'
        f'<p class="price">{price}</p><time datetime="2025-03-04">Tuesday</time>'
        "<i class=tag>new</i><i class=tag>red</i>"
        for number, price in enumerate(prices)
    )
    return f'<title>Shop</title><main>{prose("shop", 6)}</main><b class="offer">{offer}</b><ul>{items}</ul>'


def extracted(html, url="http://shop.example/catalogue/all"):
    options = PageParser(settings_from(RULES)).options("shop.example")
    return HtmlExtractor().extract(Source(url, html.encode(), "text/html", (), options))


def test_a_listing_gives_typed_rows():
    html = listing("£1,051.77", "19<sup>99</sup>", "<script>5</script>") + "<li class=product><a class=next href=?p=2>"
    content = extracted(html)
    assert content.records[0].data == {
        "title": "Kettle 0",
        "sku": "k0",
        "link": "http://shop.example/item/0#top",
        "price": 1051.77,
        "added": "2025-03-04",
        "tags": ["new", "red"],
    }
    assert [(each.position, each.data["price"], each.unreadable) for each in content.records[1:3]] == [
        (1, None, {"price": ["19 | 99"]}),
        (2, None, {}),
    ]
    assert (content.records[3].data["title"], content.records[3].data["tags"]) == (None, [])
    assert content.fields == {"next": "http://shop.example/catalogue/all?p=2", "offer": "10"}
    assert extracted(html, "http://shop.example/about").records == []
    assert extracted("<li class=product>A header, with no field").records == []


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"each": "li["}, "each of the rule 'books'.*not a valid CSS selector"),
        ({"each": "li::text"}, "each of the rule 'books'"),
        ({"url": "("}, "url of the rule 'books'.*regular expression"),
        ({"fields": {"title": "h2::atr(x)"}}, "fields.title.css of the rule 'books'.*::attr"),
        ({"fields": {"title": ""}}, "fields.title.css of the rule 'books'"),
        ({"fields": {"price": {"css": "b", "type": "money"}}}, "fields.price.type of the rule 'books'.*'money'"),
        ({"fields": {}}, "fields of the rule 'books'"),
    ],
)
def test_a_mistake_names_its_rule(mistake, cause):
    with pytest.raises(InputError, match=cause):
        settings_from({"site": [{"host": "*", "records": [{"name": "books", "fields": {"title": "h2"}} | mistake]}]})


def test_records_through_the_life_of_a_shop(tmp_path, command):
    web = Web(delay=0, settings={"shards": 1})
    shop = web.site("a shop")
    first, second, twin = paths = ["/catalogue/a", "/catalogue/b", "/catalogue/twin"]
    shop.pages |= {
        first: Reply(listing("£1", "£2")),
        second: Reply(listing("£3", "ask")),
        twin: Reply(listing("£1", "£2")),
    }

    def prices():
        return [price for (price,) in crawl.sql("SELECT (data->>'price')::DOUBLE FROM records ORDER BY url, position")]

    def recrawl(changed):
        cursor = crawl.cursor()
        shop.pages |= {path: Reply(html) for path, html in changed.items()}
        crawl.operator.recrawl(map(shop.url, paths))
        crawl.run()
        changes = roundcrawl.changes(crawl.location, cursor, diff=True)
        return {each.url.removeprefix(shop.url("/")[:-1]): (each.reason, each.diff) for each in changes}

    def last_review():
        return review(crawl.store, crawl.store.head())

    with serving(web):
        crawl = Crawl(web, tmp_path, extractor="blocks", linger_seconds=0, site=[{"host": "*", "keep": ["main"]}])
        crawl.seed(*map(shop.url, paths)).run()
        assert (len(crawl.documents()), prices()) == (1, [])

        crawl.configure(**RULES)
        requests = len(web.log)
        with Runner(crawl.store) as runner:
            reprocess(runner, crawl.operator)
        assert (prices(), len(web.log)) == ([1, 2, 3, None], requests)
        assert crawl.sql("SELECT url, copy_of FROM duplicates") == [(shop.url(twin), shop.url(first))]
        assert last_review().figures["unreadable_values"] == 1
        shown = json.loads(command(crawl, "try", "--json", shop.url(second)).out)["records"]
        assert [(each["name"], each["data"]["price"]) for each in shown] == [("products", 3), ("products", None)]

        changed_at = crawl.sql("SELECT max(last_changed_at) FROM documents")
        events = recrawl({second: listing("£3", "ask", offer="99"), twin: listing("£1", "£7")})
        assert events[second] == ("changed", "@@ -1,3 +1,3 @@\n title: Shop\n-fields.offer: 10\n+fields.offer: 99\n ")
        assert (events.keys(), prices()) == ({second, twin}, [1, 2, 3, None, 1, 7])
        assert crawl.sql("SELECT last_changed_at FROM documents WHERE url = ?", shop.url(second)) > changed_at

        assert recrawl({first: listing()})[first][1].count("\n-records.products: ") == 2
        recrawl({second: listing("£4", "ask", offer="99")})
        assert crawl.sql("SELECT url FROM internal.urls WHERE changes > 0 AND url = ?", shop.url(second))
        assert last_review().faults[Check.RULES] == []  # one listing has sold out
        recrawl({path: listing("£1", product="card", offer=path) for path in paths})
        (fault,) = last_review().faults[Check.RULES]
        assert f"{shop.host}: records.products has stopped matching on 3 of the last 3 pages" in fault
        assert fault in command(crawl, "status").out

        (site,) = RULES["site"]
        crawl.configure(site=[site | {"records": [site["records"][0] | {"each": "li.card"}]}])
        with Runner(crawl.store) as runner:
            reprocess(runner, crawl.operator)
        assert (prices(), last_review().faults[Check.RULES]) == ([1, 1, 1], [])
