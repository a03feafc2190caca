"""Which blocks are kept: small pages, each with its whole expected Markdown."""

import re
from dataclasses import replace

import pytest

from roundcrawl.extract.blocks import reading
from tests.extract.samples import BLOCKS, FAST, parse
from tests.simweb.pages import prose

MENU = '<header><nav><a href="/">Home</a></nav></header>'
FOOTER = "<footer><p>Copyright Example Works.</p></footer>"
CONSENT = (
    '<div id="cmp" role="dialog"><p>We and our partners use cookies to store and read information on your device, '
    "to measure how the site is used and to show advertising that suits you.</p><button>Accept</button></div>"
)


def page(body, options=BLOCKS):
    return parse(f"<!doctype html><title>Story</title>{MENU}{body}{FOOTER}", options=options)


def written(key, paragraphs=2):
    return "\n\n".join(re.findall("<p>(.*?)</p>", prose(key, paragraphs)))


WITHIN_A_STORY = {
    "an accordion": (
        '<div class="accordion-item"><h2><button aria-expanded="false" aria-controls="a">May I bring a dog?</button>'
        '</h2><div id="a" class="accordion-collapse collapse"><div class="accordion-body">On a lead.</div></div></div>',
        "## May I bring a dog?\n\nOn a lead.",
    ),
    "tabs": (
        '<div role="tablist"><button role="tab">By post</button><button role="tab">In person</button></div>'
        '<div role="tabpanel"><p>Send the form.</p></div><div role="tabpanel" hidden><p>Bring the form.</p></div>',
        "By post\n\nIn person\n\nSend the form.\n\nBring the form.",
    ),
    "folded rows": (
        '<table><tr><th>Day<th>Time<tr><td>Mon<td>6<tbody class=collapse style="display:none"><tr><td>Tue<td>7</table>',
        "| Day | Time |\n| --- | --- |\n| Mon | 6 |\n| Tue | 7 |",
    ),
    "details": ("<details><summary>Why?</summary>For the tide.</details>", "**Why?**\n\nFor the tide."),
    "a section whose id is its heading": (
        '<section id="comments"><h2>Comments</h2><p>They start with a hash.</p></section>',
        "## Comments\n\nThey start with a hash.",
    ),
    "code in a figure": (
        '<figure class="highlight"><pre><code class="language-sh">ferry install --all</code></pre></figure>',
        "```sh\nferry install --all\n```",
    ),
    "a list in a cell": (
        "<table><tr><th>Key<th>Values<tr><td>mode<td><ul><li>eager<li>dormant</ul></table>",
        "| Key | Values |\n| --- | --- |\n| mode | eager dormant |",
    ),
    "a line in a bare div": ("<div>The gate shuts at dusk.</div>", "The gate shuts at dusk."),
    "a warning in an aside": (
        '<aside class="admonition warning" role="note"><p>This step erases the disk.</p></aside>',
        "This step erases the disk.",
    ),
    "a time": ('<p>It closes on <time datetime="2031-03-14">14 March</time>.</p>', "It closes on 14 March."),
    "a picture": (
        '<figure><img src="/ferry.jpg" alt="The ferry"></figure>',
        "![The ferry](http://site.test/ferry.jpg)",
    ),
    "other stories": ('<aside class="related"><h3>Read next</h3><a href="/">Ferry fares rise</a></aside>', ""),
    "buttons for sharing": ('<div class="share-bar"><button>Share this story</button></div>', ""),
    "a hidden message": ('<div style="display:none"><p>Thank you for signing up.</p></div>', ""),
    "an advert": ('<div class="ad">Advert</div>', ""),
    "a dialog": (CONSENT, ""),
}


@pytest.mark.parametrize(("markup", "markdown"), WITHIN_A_STORY.values(), ids=WITHIN_A_STORY)
def test_within_a_story(markup, markdown):
    found = page(f"<main><article><h1>Story</h1>{prose('start', 2)}{markup}{prose('end', 2)}</article></main>")
    assert found.markdown == "\n\n".join(filter(None, ["# Story", written("start"), markdown, written("end")]))


def parts(wrapper):
    return "".join(wrapper.format(f"<h2>Part {n}</h2><p>Here is part {n}.</p>{prose(str(n), 2)}") for n in range(4))


ALL_PARTS = "# Story\n\n" + "\n\n".join(f"## Part {n}\n\nHere is part {n}.\n\n{written(str(n))}" for n in range(4))
WHOLE_PAGES = {
    "an article before main": (
        f'<div class="top"><article><h2>Notice</h2>{prose("notice", 2)}</article></div>'
        f"<main><h1>Elm</h1>{prose('Elm')}</main>",
        f"# Elm\n\n{written('Elm', 5)}",
    ),
    "a dialog that outweighs the page": (
        f"{CONSENT}<main><h1>Elm branch</h1><p>8 Elm Street, open daily.</p></main>",
        "# Elm branch\n\n8 Elm Street, open daily.",
    ),
    "several articles": (f"<main><h1>Story</h1>{parts('<article>{}</article>')}</main>", ALL_PARTS),
    "a body that adverts cut in pieces": (
        "<main><article><h1>Story</h1>"
        + parts('<div class="row"><div class="article-body">{}</div></div><div class="ad">Advert</div>')
        + "</article></main>",
        ALL_PARTS,
    ),
    "a forum": (
        "<h1>Story</h1><ol class=thread>" + parts("<li class=post><div class=message>{}</div></li>") + "</ol>",
        ALL_PARTS,
    ),
    "a page that is hidden until it has loaded": (f"<div hidden><h1>Story</h1>{parts('{}')}</div>", ALL_PARTS),
    "a page laid out by a table": (
        f"<table><tr><td><a href=/a>News</a><br><a href=/b>Sport</a><td><h1>Story</h1>{parts('{}')}</table>",
        ALL_PARTS,
    ),
    "a manual with little prose": (
        '<div class=sidebar><a href=/a>Index</a></div><div role=main><h1>Tides<a href="#t">¶</a></h1>'
        f"{prose('tides', 1)}<h2>See also</h2><ul><li><a href=/moon>Moon</a></ul></div>",
        f"# Tides\n\n{written('tides', 1)}\n\n## See also\n\n- [Moon](http://site.test/moon)",
    ),
    "in Chinese": (
        "<div><a href=/a>新闻</a> <a href=/b>体育</a></div><div><h1>大桥关闭</h1>"
        + "".join(
            f"<p>第{n}天大桥因施工关闭。镇上的居民只能乘船过河。渡船每小时开一班。票价与往年相同。</p>"
            for n in "一二三"
        )
        + "</div><div>版权所有</div>",
        "# 大桥关闭\n\n"
        + "\n\n".join(
            f"第{n}天大桥因施工关闭。镇上的居民只能乘船过河。渡船每小时开一班。票价与往年相同。" for n in "一二三"
        ),
    ),
}


@pytest.mark.parametrize(("body", "markdown"), WHOLE_PAGES.values(), ids=WHOLE_PAGES)
def test_whole_pages(body, markdown):
    assert page(body).markdown == markdown


@pytest.mark.parametrize(
    ("kind", "words", "is_kept"),
    [
        ("article", "Ferry fares rise for the third time in two years", False),
        ("article", "https://harbour.test/reports/fares-and-tides.pdf", True),
        ("website", "Ferry fares rise for the third time in two years", True),
    ],
)
def test_a_linked_headline_within_an_article_is_a_teaser(kind, words, is_kept):
    story = f"<h1>Story</h1>{prose('start', 3)}<p>Read more: <a href=/fares>{words}</a></p>{prose('end', 3)}"
    found = page(f"<meta property=og:type content={kind}><article>{story}</article>")
    assert (words in found.text) == is_kept
    assert written("end", 3) in found.text


def test_a_copy_of_the_text_in_one_piece_is_left_out():
    copy = written("story", 6).replace("\n\n", " ")
    found = page(f"<article><h1>Story</h1>{prose('story', 6)}<p>{copy}</p></article>")
    assert found.text == f"Story\n\n{written('story', 6)}"


@pytest.mark.parametrize("lines", [4, 40, 400])
def test_facts_and_a_message_stay_before_a_diff(lines):
    facts = (
        "<table class=commit-info><tr><th>author<td>Ada Marsh<td>2031-03-14 09:15"
        "<tr><th>parent<td><a href=/commit/89b9045598>89b9045598</a></table>"
    )
    diff = "".join(f"<div class=add>+ # Reads the tide of day {n} from the table.</div>" for n in range(lines))
    found = page(
        f"<div class=content>{facts}<div class=commit-subject>Read the tides</div><div class=commit-msg>For ferries."
        f"</div><table class=diff><tr><td>{diff}</table></div>"
        "<div class=sidebar><table><tr><th>Stars<td>12<tr><th>Forks<td>3</table></div>"
    )
    assert found.text.startswith(
        "author\tAda Marsh\t2031-03-14 09:15\nparent\t89b9045598\n\nRead the tides\n\nFor ferries.\n\n+ # Reads"
    )
    assert "Stars" not in found.text


@pytest.mark.parametrize("extractor", ["blocks", "fast", "trafilatura"])
def test_keep_and_drop_decide_before_any_extractor(extractor):
    body = f"<main>{prose('story', 2)}<p class=edit>Edit this page at once.</p></main><aside>Tide <b>high</b> <i>x</i>"
    options = replace(BLOCKS, extractor=extractor, drop=(".edit", "i"), lists_dropped=True)
    unmatched = page(body, replace(options, keep=("#none",)))
    assert unmatched.markdown == written("story")
    assert unmatched.rule_matches == {"keep #none": 0, "drop .edit": 1, "drop i": 1}
    kept = page(body, replace(options, keep=("aside", "nav a")))
    assert kept.markdown == "[Home](http://site.test/)\n\nTide **high**\n\nCopyright Example Works."
    assert {block.reason for block in kept.dropped} == {"outside_keep", "drop"}


def test_each_block_that_is_left_out_has_its_reason():
    body = f"{CONSENT}<main>{prose('story')}<p hidden>Thanks</p><button>Print</button></main>"
    dropped = page(body, replace(BLOCKS, lists_dropped=True)).dropped
    assert [(block.text[:6], block.reason) for block in dropped] == [
        *(("Home", "links"), ("We and", "dialog"), ("Accept", "dialog")),
        *(("Thanks", "hidden"), ("Print", "control"), ("Copyri", "low_score")),
    ]
    assert dropped[1].element == "div#cmp p"


def test_when_blocks_fails_the_page_says_what_stepped_in(monkeypatch):
    monkeypatch.setattr(reading, "read_outline", lambda *_: 1 / 0)
    found = page(prose("story"))
    assert found.text == page(prose("story"), FAST).text
    assert found.details == {"extractor": "fast", "extractor_failure": "blocks: ZeroDivisionError: division by zero"}


@pytest.mark.parametrize(
    ("markup", "extractor"),
    [
        ("<div>" * 100_000, None),
        ("".join(f'<p><font size="{n}" color="#{n:06x}">some words</p>' for n in range(5000)), None),
        ("".join(f"<b id={n}><i id={n}>" for n in range(240)) + "<p>some words" * 2000, None),
        ("<a href=/a>x</a>" * 100_001, None),
    ],
    ids=["nested", "unclosed", "unclosed around many blocks", "many tags"],
)
def test_awkward_pages_keep_their_text(markup, extractor):
    found = parse(f"{markup}<p>{prose('end', 1)}", options=BLOCKS)
    assert found.text.endswith(written("end", 1))
    assert found.details.get("extractor") == extractor
