import json

from tests.support.crawling import Crawl


def test_json_columns_are_json_at_any_depth(town, command):
    query = """SELECT data, unreadable, data::VARCHAR AS text, [data] AS list, {'JSON': '1', 'a': data} AS struct,
        MAP {'a': data} AS map, '[1,]'::JSON AS faulty FROM records WHERE url LIKE '%/kettle'"""
    row, data = json.loads(command(town.crawl, "sql", query, "--format", "jsonl").out), {"price": 25}
    assert json.loads(row.pop("text")) == data
    nested = {"list": [data], "struct": {"JSON": "1", "a": data}, "map": {"a": data}}
    assert row == {"data": data, "unreadable": None, "faulty": "[1,]", **nested}


def test_an_empty_records_says_how_to_get_some(town, command, tmp_path):
    assert command(town.crawl, "sql", "FROM records WHERE false").err == ""
    empty = Crawl(town.crawl.web, tmp_path).seed()
    output = command(empty, "sql", "SELECT count(*) AS n FROM Records", "--format", "jsonl")
    assert output.out == '{"n": 0}\n'
    assert "[[site.records]] rule" in output.err
    assert "`records`" not in command(empty, "sql", "FROM documents WHERE title = 'records'").err
