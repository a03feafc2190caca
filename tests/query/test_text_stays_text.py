import csv
import io
import json
import unicodedata

import pytest
import turbohtml

from roundcrawl.operate.controls import Operator
from roundcrawl.query.report.markup import link, table, tag
from roundcrawl.query.report.page import report_page
from roundcrawl.query.report.plots import column_chart
from tests.support.town import HOSTILE, HOSTILE_PATH

TITLE = "SELECT title FROM documents WHERE url LIKE '%brien%'"


def is_harmless(output):
    return not any(unicodedata.category(each) in ("Cc", "Cf") for each in output.replace("\n", ""))


def test_no_command_prints_a_control_character(town, own, command):
    Operator(own.store, HOSTILE, HOSTILE).block(town.shop.host)
    url = town.shop.url(HOSTILE_PATH)
    for words in (
        *(["explain", url], ["explain", url, "--json"], ["status"], ["status", "--json"], ["changes", "--text"]),
        *(["sql", "FROM documents"], ["sql", "FROM documents", "--format", "jsonl"]),
    ):
        output = command(own, *words).out
        assert "alert(1)" in output
        assert is_harmless(output)
    assert is_harmless(command(own, "sql", f"SELECT title::INTEGER FROM ({TITLE})", status=2).err)


def test_json_keeps_the_text_exactly(town, command):
    query = "SELECT 'a' || chr(27) || chr(155) || chr(8238) || chr(8232) AS text"
    assert json.loads(command(town.crawl, "sql", query, "--format", "jsonl").out) == {"text": "a\x1b\x9b\u202e\u2028"}


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@a", "\t1", "\r1", "  =1", "\uff1d1"])
def test_a_csv_cell_is_no_formula_unless_raw_is_asked_for(town, command, text):
    def cells(*flags):
        output = command(town.crawl, "sql", f"SELECT '{text}' AS \"=name\", -1 AS n", "--format", "csv", *flags).out
        return list(csv.reader(io.StringIO(output, newline="")))

    assert cells() == [["'=name", "n"], ["'" + text.replace("\r", r"\r"), "-1"]]
    assert cells("--raw") == [["=name", "n"], [text, "-1"]]


def test_a_formula_after_a_semicolon_stays_in_its_cell(town, command):
    assert command(town.crawl, "sql", "SELECT 'a;=1+1' AS text", "--format", "csv").out == 'text\n"a;=1+1"\n'


def test_markup_in_a_value_is_shown_and_not_obeyed():
    value = '"></td></title></svg><script>alert(1)</script>'
    cells = table([value, "b", "c"], [[value, link(f"http://a.example/{value}"), link("javascript:alert(1)")]])
    built = tag("div", cells, column_chart([value], {"pages": [1]}), title=value)
    tree = turbohtml.parse(built)
    assert tree.select("script") == []
    assert [cell.text for cell in tree.select("td")] == [value, f"http://a.example/{value}", "javascript:alert(1)"]
    assert [each.attrs for each in tree.select("a")] == [{"href": f"http://a.example/{value}"}]
    assert tree.select("text")[-1].text == tree.select_one("td").attrs["data-label"] == value
    assert tree.select_one("div").attrs == {"title": value}
    assert is_harmless(tag("p", HOSTILE))


def test_the_report_has_its_plots_and_asks_for_nothing(town):
    tree = turbohtml.parse(report_page(town.crawl.store))
    sections = {section.select_one("h2").text: section for section in tree.select("section")}
    assert all(
        sections[name].select("svg rect, svg circle") for name in ("Throughput", "Requests", "Progress", "Freshness")
    )
    target, problem, pages, carriers = sections["Broken links"].select("td")[:4]
    assert (target.text, problem.text, pages.text) == (town.shop.url("/missing"), "HTTP 404", "2")
    assert [each.text for each in carriers.select("div > div")] == [town.shop.url(), town.shop.url("/teapot")]
    assert tree.select_one("dd").text == str(len(town.crawl.documents()))
    assert tree.select("script, link, [src], [href]:not(a)") == []
    assert all(each.attrs["href"].startswith(("http://", "#")) for each in tree.select("a"))
    assert "url(" not in tree.select_one("style").text
