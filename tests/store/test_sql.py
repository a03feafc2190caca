import duckdb
import pytest

from roundcrawl.store.sql import query


def rows(relation):
    return duckdb.execute(relation.text, relation.parameters).fetchall()


def test_inputs_keep_their_own_parameters_and_names():
    numbers = query("SELECT range AS n FROM range($n)", n=5)
    numbers = query("FROM numbers WHERE n NOT IN $n -- a last comment", numbers=numbers, n={1, 2})
    text = "-- Inputs: numbers, $n.\nWITH doubled AS (SELECT n * $n AS n FROM numbers) FROM doubled ORDER BY n DESC"
    assert rows(query(text, numbers=numbers, n=2)) == [(8,), (6,), (0,)]


def test_a_value_stays_a_value():
    text = "'); DROP $text --"
    assert rows(query("SELECT *, $text FROM given", given=query("SELECT $text", text=text), text="b")) == [(text, "b")]


def test_a_parameter_that_the_query_lacks_is_refused():
    with pytest.raises(TypeError, match="now"):
        query("SELECT $nowhere", now=1)
