"""How blocks are written. `keep` takes the whole body, so that the model has no say."""

import html
from dataclasses import replace

import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.extract.samples import BLOCKS, parse

WHOLE = replace(BLOCKS, keep=("body",))
RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])

CASES = {
    "emphasis": (
        "<b>Bold </b>and <i><b>both</b></i>, un<b>bro</b>ken <s>old</s>",
        "**Bold** and ***both***, unbroken ~~old~~",
    ),
    "links": (
        '<a href="b#c"><code>b</code></a>! <a href="/a_(b)">x</a> <a href="javascript:go()">go</a>',
        "[`b`](http://site.test/dir/b#c)! [x](<http://site.test/a_(b)>) go",
    ),
    "a linked image": (
        '<a href=/big><img src="data:," data-src=s.png alt="A [map]"></a><img src=rule.png>',
        "[![A \\[map\\]](http://site.test/dir/s.png)](http://site.test/big)",
    ),
    "code spans that touch": ("<code>a</code><b><code>`&lt;i&gt;</code></b>", "`a` `` `<i> ``"),
    "a link after an exclamation mark": ("Go!<b><a href=/x>on</a></b>ward", "Go\\![on](http://site.test/x)ward"),
    "line breaks": ("one<br>- two<br><br>three", "one  \n\\- two\n\nthree"),
    "an exponent": ("10<sup>6</sup> litres on the 1<sup>st</sup>", "10^6 litres on the 1st"),
    "neighbours": ("<span>Price</span><span>Free</span> <b>T</b><span>he</span>", "Price Free The"),
    "a formula": ('<math><mi>x</mi><annotation encoding="application/x-tex">x^2</annotation></math>', "$x^2$"),
    "nested lists": (
        "<ol start=9><li>a<ul><li>b</ul><li><p>c<pre>d\n e</pre></ol>",
        "9. a\n   - b\n10. c\n\n    ```\n    d\n     e\n    ```",
    ),
    "a quote": ("<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"),
    "definitions": ("<dl><dt><em>f</em>(x, *y)<dd><p>Adds.</dl>", "**f(x, \\*y)**\n\nAdds."),
    "a table": (
        "<table><caption>Tides<tr><th><th colspan=2>Time<tr><td rowspan=2>a|b<td>1<td>2"
        "<tr><td><td><code>|</code></table>",
        "Tides\n\n|  | Time |  |\n| --- | --- | --- |\n| a\\|b | 1 | 2 |\n|  |  | `\\|` |",
    ),
    "highlighted code": (
        "<pre><code><span><span>if late:</span><br></span><span><span>    wait()</span><br></span></code></pre>",
        "```\nif late:\n    wait()\n```",
    ),
    "code with a line in each div": (
        "<pre data-lang=js><div>a</div><div></div><div> ```</div></pre>",
        "````js\na\n\n ```\n````",
    ),
    "line numbers and a copy button": (
        '<div class="highlight-python"><table><tr><td><pre>1\n2</pre><td><pre><button>Copy</button>'
        '<span class="linenos">1</span>a\nb</pre></table></div>',
        "```python\na\nb\n```",
    ),
    "permalinks": (
        '<h2><a href="#c">C#</a><a class=x href="#c">¶</a><span class=mw-editsection>[<a>edit</a>]</span></h2>',
        "## C\\#",
    ),
    "lines that have the class of their numbers": (
        '<pre><code><span class="code-line line-number">a = 1\n</span><span class="code-line line-number">\n</span>'
        '<span class="code-line line-number"><span class="line-number">3</span>}</span></code></pre>',
        "```\na = 1\n\n}\n```",
    ),
    "icons in code": (
        '<pre><i class=material-icons-outlined>content_copy</i><i class="copy-button inline-flex">Copy</i>ls -l</pre>',
        "```\nls -l\n```",
    ),
    "a heading within its permalink": ('<h2><a class=headerlink href="#a">Fares</a></h2>', "## Fares"),
    "a fraction": ("1<sup>1</sup>&frasl;<sub>2</sub> cups", "1 1\N{FRACTION SLASH}2 cups"),
    "a countdown": ("<ol reversed><li>c<li>b<li>a</ol>", "3. c\n2. b\n1. a"),
    "items with their own numbers": ("<ol><li value=7>g<li>h<li value=12>l</ol>", "7. g\n8. h\n12. l"),
    "a card": ("<ul><li><a href=/k><h3>Kettle</h3><p>9 EUR</p></a></ul>", "### [Kettle](http://site.test/k)\n\n9 EUR"),
    "a shadow root": ("<x-a><template shadowrootmode=open><p>seen</template></x-a><template>unseen</template>", "seen"),
}


@pytest.mark.parametrize(("markup", "markdown"), CASES.values(), ids=CASES)
def test_markdown(markup, markdown):
    assert parse(markup, options=WHOLE).markdown == markdown


def test_the_text_has_the_same_blocks_plain():
    markup = "<h1>A <i>b</i></h1><ul><li>*c<pre>d\n  e</pre></ul><img alt=f><table><tr><td>g<td>h</table>"
    assert parse(markup, options=WHOLE).text == "A b\n\n*c\nd\n  e\n\ng\th"


def test_each_heading_has_its_anchor():
    markup = (
        '<section id=a><span id=old></span><h1>A<a href="#a">¶</a></h1></section><h2 id=b>B</h2>'
        '<h2><span id=.C3></span><span id="ü">C</span></h2><a name=d></a><h3>D</h3><h3>E</h3><h4 id=empty></h4>'
    )
    assert parse(markup, options=WHOLE).heading_anchors == ["a", "b", "ü", "d", ""]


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
    assert tags <= {"p", "br"}
