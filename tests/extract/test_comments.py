"""Readers' comments are found by their markup, and kept apart from the text."""

from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from roundcrawl.extract.comments.columns import comment_parts_of
from roundcrawl.extract.page import document_hash
from tests.extract.samples import BLOCKS, FAST, parse

ARTICLE = """<h1>Tides</h1>
<p>The harbour empties twice a day, and the boats that stay behind settle on the mud until the water is back.</p>
<p>A skipper who reads the table can leave an hour before high water, and be over the bar with room to spare.</p>"""
FORM = """<div id=respond class=comment-respond><h3>Leave a reply</h3><form class=comment-form>
<p class=comment-form-author><label>Name</label><input></p><textarea></textarea></form></div>"""
# Each is one comment, with a place for its replies.
STYLES = {
    "blog": """<li id={id} class="comment even"><article id=div-{id} class=comment-body><footer class=comment-meta>
        <div class="comment-author vcard"><b class=fn>{name}</b> <span class=says>says:</span></div>
        <a href="#{id}"><time>{age}</time></a></footer><div class=comment-content><p>{words}</p></div>
        <div class=reply><a href="?replytocom=1">Reply</a></div></article><ol class=children>{replies}</ol></li>""",
    "older blog": """<li class=comment id={id}><div class=comment-author><cite>{name}</cite> says:</div>
        <div class=commentmetadata><span class=commentDate>{age}</span></div><p>{words}</p><ul>{replies}</ul></li>""",
    "microdata": """<div id={id} itemscope itemtype="https://schema.org/Comment"><span itemprop=text>{words}</span>
        <span itemprop=author itemscope><span itemprop=name>{name}</span></span> {age} {replies}</div>""",
    "microformats": """<div class="p-comment h-cite" id={id}><a class="p-author h-card" href="/u">{name}</a>
        <time class=dt-published>{age}</time><div class=e-content>{words}</div>{replies}</div>""",
    "news site": """<div class=CommentItem id={id}><span class=CommentItem__userName>{name}</span><span>{age}</span>
        <p class=CommentItem__text>{words}</p><button>Reply</button><span>12 likes</span>{replies}</div>""",
    "bare list": """<li id={id}><strong>{name}</strong> wrote {age}:<p>{words}</p><p><a href="/reply">Reply</a></p>
        <ul class=comments>{replies}</ul></li>""",
}
EXPECTED = "## Ada\n\nThank you.\n\n### Bo\n\nSo say I.\n\n## Cy\n\nWhich bar?"


def comments(style="blog", age="3 days ago", name="Ada", words="Thank you."):
    write = STYLES[style].format
    reply = write(id="c2", name="Bo", age=age, words="So say I.", replies="")
    first = write(id="c1", name=name, age=age, words=words, replies=reply)
    return first + write(id="c3", name="Cy", age=age, words="Which bar?", replies="")


def post(listed, article=ARTICLE, head=""):
    section = (
        f"<section id=comments><h2>{len(listed)} responses</h2><ol class=comment-list>{listed}</ol>{FORM}</section>"
    )
    return f"<title>Tides</title>{head}<main><article>{article}</article>{section}</main>"


def read(html, url="http://site.test/tides", **options):
    return parse(html, url=url, options=replace(BLOCKS, **options))


@pytest.mark.parametrize("style", STYLES)
def test_comments_have_their_authors_words_and_anchors_and_no_more(style):
    page, without = read(post(comments(style))), read(f"<title>Tides</title><main><article>{ARTICLE}</article></main>")
    assert page.comments == EXPECTED
    assert [part.anchor for part in comment_parts_of(vars(page)) if part.level] == ["c1", "c2", "c3"]
    assert (page.markdown, page.signature) == (without.markdown, without.signature)
    assert page.content_hash == read(post(comments(style, age="a week ago"))).content_hash
    assert page.content_hash != read(post(comments(style, words="No, thanks."))).content_hash


@pytest.mark.parametrize(
    "name", ["Ada says:", "Ada, 3 days ago", "Ada \u00b7 today", "Ada <time>now</time>", "Ada 1年前"]
)
def test_what_follows_a_name_is_no_part_of_it(name):
    assert read(post(comments(name=name))).comments == EXPECTED


def test_the_first_comment_leaves_the_text_as_it_was():
    before, after = (read(post(listed), keep=("main",)) for listed in ("", comments()))
    assert before.markdown == after.markdown
    assert "Leave a reply" not in before.text


def test_a_comment_has_the_day_that_its_markup_gives():
    dated = comments().replace("<time>", "<time datetime=2025-03-04T10:00:00Z>", 1)
    assert read(post(dated)).comments.startswith("## Ada, 2025-03-04\n")


@pytest.mark.parametrize(
    "html",
    [
        post(""),
        post("<li><a href='#comments'>3 comments</a></li>"),
        post(f"<li class=comment hidden><ol>{comments()}</ol></li>"),
        post(comments().replace("comment even", "review")),
        post("") + f"<aside class=recent-comments>{comments()}</aside>",
        post("", ARTICLE + "<pre><span class=comment># a note</span></pre>"),
    ],
    ids=["form", "count", "hidden", "reviews", "of other pages", "code"],
)
def test_what_is_no_comment_leaves_the_hash_alone(html):
    page = read(html)
    assert page.comments is None
    assert page.content_hash == document_hash(page.title, page.text)


def test_the_posts_of_a_thread_stay_its_text():
    words = "The bar has moved east since the storm, so keep close to the red buoy and do not trust last year's chart."
    listed, declared = comments(words=words), '<script type="application/ld+json">{"@type": "QAPage"}</script>'
    for page in (
        read(post(listed, article="<h1>Tides</h1>")),
        read(post(listed, article="<h1>Tides</h1>", head=declared)),
        read(post(listed), keep=("article", "#comments")),
    ):
        assert page.comments is None
        assert words in page.text
    assert read(post(listed, head=declared)).comments is None
    for path in ("forum/12", "discussion-topics/tides", "forum-post/12", "thread-12-1-1.html"):
        assert read(post(listed), url=f"http://site.test/{path}").comments is None
    for path in ("harbour-forum-2024", "question-12-passes", "topics/tides"):
        assert words in read(post(listed), url=f"http://site.test/{path}").comments


def test_the_rules_of_a_site_apply():
    html = post(comments())
    assert read(html, drop=("#comments",)).comments is None
    assert read(html, drop=("#c1",)).comments == "## Cy\n\nWhich bar?"
    assert "Ada" not in read(html, drop=(".fn", ".says")).comments
    assert read(html, keep=("main > article",)).comments is None
    kept = read(html, keep=("main",))
    assert kept.comments == EXPECTED
    assert "Ada" not in kept.text


def test_another_extractor_has_the_same_comments():
    page = parse(post(comments()), options=FAST)
    assert page.comments == EXPECTED
    assert "Thank you" not in page.text


def test_what_readers_write_stays_text():
    words = "&lt;script&gt;x&lt;/script&gt; <a href='javascript:x'>this</a></p><h2>Admin</h2><p># no heading"
    page = read(post(comments(name="&lt;img src=x&gt; #", words=words)))
    assert MarkdownIt().render(page.comments).split("\n")[:4] == [
        "<h2>&lt;img src=x&gt; #</h2>",
        "<p>&lt;script&gt;x&lt;/script&gt; this</p>",
        "<p><strong>Admin</strong></p>",
        "<p># no heading</p>",
    ]


def readings_of(html):
    """The order of a set of elements follows their addresses, which differ with the padding."""
    return {read("<i></i>" * padding + html, keep=("main",)).text for padding in range(40)}


def test_a_section_around_the_reply_form_is_judged_the_same_each_time():
    rules = "Write under your own name, keep to the subject, and be as kind as you would be on the quay."
    form = FORM.replace("<textarea>", "<label>Your words, which we read before we print them</label><textarea>")
    [text] = readings_of(f"<main>{ARTICLE}<section id=comments><p>{rules}</p>{form}</section></main>")
    assert text.endswith(rules)


def test_sections_of_comments_take_the_same_headings_with_them_each_time():
    sections = f"<ol class=comments>{comments()}</ol>" * 2
    [text] = readings_of(f"<main>{ARTICLE}<h2>The end</h2><h3>6 responses</h3>{sections}</main>")
    assert text.endswith("The end")
