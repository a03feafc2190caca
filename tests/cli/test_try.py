"""`roundcrawl try`, on a server and on saved files."""

import json
import re
from pathlib import Path

from crawl_cli.main import main
from tests.simweb.model import Reply
from tests.simweb.pages import prose, redirect, robots

PAGE = f"""<title>Tides</title><nav><a href="/">Home</a></nav>
<main><h1>Tides</h1>{prose("tides", 2)}
<p>See the <a href="table">table</a>.\x1b[2J</p><p class=edit>Edit me</p></main>"""


def test_urls_pass_the_gate_and_nothing_is_stored(web, start, tmp_path, capsys):
    site, blocked = web.site("tides"), web.site("blocked")
    site.pages |= {"/old": redirect("/sea/tides"), "/sea/tides": Reply(PAGE), "/private": Reply(PAGE)}
    robots(site, "User-agent: *\nDisallow: /private")
    crawl = start(extractor="blocks", site=[{"host": site.host, "drop": [".edit", ".none"]}])
    crawl.operator.block(blocked.host)
    stored = {path: path.read_bytes() for path in (tmp_path / "store").rglob("*") if path.is_file()}

    assert main(crawl.command("try", "--json", site.url("/private"), blocked.url(), site.url("/old"))[1:]) == 1

    out, errors = capsys.readouterr()
    page = json.loads(out)
    assert (page["url"], page["title"], page["records"]) == (site.url("/sea/tides"), "Tides", [])
    assert f"See the [table]({site.url('/sea/table')})." in page["markdown"]
    assert [(block["text"], block["reason"]) for block in page["dropped"]] == [("Home", "links"), ("Edit me", "drop")]
    assert page["rule_matches"] == {"drop .edit": 1, "drop .none": 0}
    assert "(robots: " in errors
    assert f"{blocked.host} is blocked" in errors
    assert [request.target for request in web.log] == ["/robots.txt", "/old", "/sea/tides"]
    assert stored == {path: path.read_bytes() for path in (tmp_path / "store").rglob("*") if path.is_file()}


def test_the_example_in_the_readme(tmp_path, capsys):
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    page, markdown = re.search(r"```html\n(.*?)```.*?````markdown\n(.*?)````", readme, re.DOTALL).groups()
    (tmp_path / "page.html").write_text(page, encoding="utf-8")
    arguments = [str(tmp_path / "page.html"), "--url", "https://example.org/ferry/", "--store", str(tmp_path / "none")]
    assert main(["try", *arguments]) == 0
    assert capsys.readouterr().out == markdown


def test_a_file_needs_no_store(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "saved page.html").write_text(PAGE, encoding="utf-16")

    assert main(["try", "saved page.html", "--url", "https://sea.example/tides"]) == 0

    out, errors = capsys.readouterr()
    assert out.startswith("# Tides\n\n")
    assert "[table](https://sea.example/table).\\x1b" in out
    assert "links        Home  (nav)" in errors
    assert [path.name for path in tmp_path.iterdir()] == ["saved page.html"]
    assert main(["try", "missing.html"]) == 2
    assert "there is no such file" in capsys.readouterr().err
