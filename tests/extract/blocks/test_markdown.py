"""How blocks are written. `keep` takes the whole body, so that the model has no say."""

import html
from dataclasses import replace

import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.extract.samples import BLOCKS, parse

WHOLE = replace(BLOCKS, keep=("body",))
RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def test_the_text_has_the_same_blocks_plain():
    markup = "<h1>A <i>b</i></h1><ul><li>*c<pre>d\n  e</pre></ul><img alt=f><table><tr><td>g<td>h</table>"
    assert parse(markup, options=WHOLE).text == "A b\n\n*c\nd\n  e\n\ng\th"


def test_each_heading_has_its_anchor():
    markup = (
        '<section id=a><span id=old></span><h1>A<a href="#a">¶</a></h1></section><h2 id=b>B</h2>'
        '<h2><span id=.C3></span><span id="ü">C</span></h2><a name=d></a><h3>D</h3><h3>E</h3><h4 id=empty></h4>'
    )
    assert parse(markup, options=WHOLE).heading_anchors == ["a", "b", "ü", "d", ""]


def test_a_heading_has_the_anchor_before_the_list_that_it_opens():
    members = "".join(f'<a id="{name}()"><!-- --></a>\n<ul><li><h4>{name}</h4><p>Text</ul>' for name in ("get", "put"))
    markup = f"<ul><li><a id=methods></a><h3>Methods</h3>{members}<ul><li><h4>Other</h4></ul></ul>"
    assert parse(markup, options=WHOLE).heading_anchors == ["methods", "get()", "put()", ""]


SIGNS = [*"*_`~[]()<>!#-+=|\\&;:. a1é橋", "&amp;", "1.", "```", "---", "<b>", "http://x.test"]
TEXTS = st.lists(st.sampled_from(SIGNS), min_size=1, max_size=5).map("".join)
INLINE = st.recursive(
    TEXTS.map(html.escape) | st.just("<br>"),
    lambda inner: st.tuples(st.sampled_from(["b", "i", "s", "code", "a", "span"]), st.lists(inner, max_size=3)).map(
        lambda made: f"<{made[0]} href=/x>{''.join(made[1])}</{made[0]}>"
    ),
    max_leaves=5,
)
FRAMES = ["<p>{}", "<h2>{}</h2>", "<ul><li>{}</ul>", "<blockquote>{}", "<dl><dt>{}</dl>", "<table><tr><th>{}<th>a<th>b"]


def shown(markdown):
    tree = turbohtml.parse(RENDERER.render(markdown))
    return "".join(tree.text.split()), {element.tag for element in tree.select("body *")}


@settings(max_examples=400)
@given(st.sampled_from(FRAMES), st.lists(INLINE, max_size=4).map("".join))
def test_rendered_markdown_shows_the_text_and_nothing_else(frame, inline):
    page = parse(frame.format(inline), options=WHOLE)
    assert shown(page.markdown)[0] == "".join(page.text.split())


@settings(max_examples=200)
@given(st.lists(TEXTS | st.sampled_from(["\n", "\n\n", "\r", "    "]), max_size=8).map("".join))
def test_other_content_is_written_as_paragraphs(text):
    page = parse(text, "text/plain")
    characters, tags = shown(page.markdown)
    assert characters == "".join(page.text.split())
    assert tags <= {"p", "br", "pre", "code", "h1", "h2"}
