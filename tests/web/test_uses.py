"""The answer for a URL and a use, where the standards' rules are fine enough not to need a crawl."""

import pytest

from roundcrawl.policy.uses import UseRules
from roundcrawl.web.directives import read_directives
from roundcrawl.web.robots.rules import select_rules
from roundcrawl.web.tdmrep import TDMREP_PATH, select_reservations
from roundcrawl.web.uses import USES


def answers(path="/", robots="", tdmrep="[]", headers=(), meta=()):
    """A letter for each of search, ai-input and ai-train: allowed, refused or not said."""
    files = {
        "http://h": select_rules(f"User-agent: *\n{robots}".encode(), "roundcrawl"),
        f"http://h{TDMREP_PATH}": select_reservations(tdmrep.encode()),
    }
    own = read_directives(meta, headers, "roundcrawl").statements
    return "".join(each.answer[0] for each in UseRules(files.get).answers(f"http://h{path}", USES, own))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("train-ai=n, train-ai=y", "nna"),
        ("train-ai=n;why=1,search=y", "anr"),
        ('note="a, train-ai=n", search=n', "rnn"),
        ("Train-AI=n, search=n", "nnn"),
        ("train-ai=no, other=(1 2), search=y", "ann"),
    ],
)
def test_content_usage_is_a_dictionary(value, expected):
    assert answers(headers=[("Content-Usage", value)]) == answers(robots=f"Content-Usage: {value}") == expected


def test_any_refusal_wins():
    assert answers(robots="Content-Usage: train-ai=n\nContent-Usage: / train-ai=y") == "nnr"
    assert answers(headers=[("Content-Usage", "search=n"), ("Content-Usage", "search=y")]) == "rnn"
    assert answers(robots="Content-Signal: AI-Train = No", headers=[("Content-Signal", "ai-train=yes")]) == "nnr"
    assert answers(robots="Content-Signal: search=yes,ai-train=yes", meta=[("robots", "noai")]) == "arr"


def test_noai_counts_only_if_it_is_addressed_to_us():
    assert answers(headers=[("X-Robots-Tag", "otherbot: noai")], meta=[("otherbot", "noai")]) == "nnn"
    assert answers(headers=[("X-Robots-Tag", "roundcrawl: noai")]) == "nrr"


@pytest.mark.parametrize(
    ("file", "header", "tag", "expected"),
    [(0, "1", "", "nrr"), (0, "1", "0", "naa"), (0, "0", "1", "nrr"), (2, "1", "2", "nrr"), (1, "0", "0", "nrr")],
)
def test_the_order_of_tdmrep(file, header, tag, expected):
    tdmrep = f'[{{"location": "/", "tdm-reservation": {file}}}]'
    assert answers(tdmrep=tdmrep, headers=[("TDM-Reservation", header)], meta=[("tdm-reservation", tag)]) == expected


def test_the_first_location_counts_and_has_the_patterns_of_robots_txt():
    rules = {"/a": "0", "/a/long": "1", "/exact$": "true", "/x/*/y": '"1"', "/cost-%24": "1"}
    tdmrep = f"""[7, {", ".join(f'{{"location": "{at}", "tdm-reservation": {it}}}' for at, it in rules.items())}]"""
    paths = ["/a/long", "/exact", "/exact/not", "/x/1/2/y", "/cost-$", "/A"]
    assert [answers(path, tdmrep=tdmrep) for path in paths] == ["naa", "nrr", "nnn", "nrr", "nrr", "nnn"]


@pytest.mark.parametrize("body", [b"", b"<html>", b"\xff\xfe\xfd", b'{"error": 1}', b"[" * 9999], ids=len)
def test_other_bodies_are_no_tdmrep_file(body):
    assert select_reservations(body) is None
