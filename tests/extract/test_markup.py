import pytest

from roundcrawl.extract.markup import read_markdown
from roundcrawl.extract.parts import markdown_of
from tests.extract.samples import URL


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("Tides\n=====\n* high\n    * noon", "# Tides\n\n- high\n  - noon"),
        ("~~~py\nif a:\n    b('<i>')\n~~~", "```py\nif a:\n    b('<i>')\n```"),
        ("a|b\n-|-\n1<br>2|`x\\|y`", "| a | b |\n| --- | --- |\n| 1 2 | `x\\|y` |"),
        ("[next][1] [run](javascript:go())\n\n[1]: next.md", "[next](http://site.test/dir/next.md) run"),
        ('<h1 align="center" onclick="go()">Tides</h1>\n\n<!-- draft -->', "# Tides"),
        ("<details><summary>More</summary>\n\nWords\n\n</details>", "**More**\n\nWords"),
        ("<script>go()</script>\n\nA List<String> in a <textarea> box", "A List\\<String> in a \\<textarea> box"),
        ("<Note>\nMind the <select>gap</select>\n</Note>", "Mind the gap"),
        ("<!-- never closed\n\nWords", "\\<!-- never closed Words"),
    ],
)
def test_markdown_keeps_its_structure_and_words_but_no_raw_html(given, written):
    assert markdown_of(read_markdown(given, URL).parts) == written
