from roundcrawl.model.records import DAY, Host
from roundcrawl.policy.outages import OutageWatch


def fail(watch, name, now, *, since=None, before=None, used_to_answer=True, is_our_fault=False):
    host = Host(host=name, unreachable_since_at=since)
    evidence = before or watch.evidence()
    return watch.wait_after_failure(host, evidence, now, used_to_answer=used_to_answer, is_our_fault=is_our_fault)


def in_outage():
    watch = OutageWatch()
    for name in "abc":
        fail(watch, name, 100)
    return watch


def test_a_host_is_in_doubt_until_another_answers():
    watch = OutageWatch()
    watch.answered("b", 99)
    assert [fail(watch, "a", now, since=100) for now in (100, 160, 100 + DAY)] == [0, 60, 3600]
    assert fail(watch, "a", 100 + 3 * DAY, since=100) is None
    watch.answered("b", 101)
    assert fail(watch, "a", 102, since=100) is None


def test_hosts_that_never_answered_make_no_outage_but_are_excused_in_one():
    watch = OutageWatch()
    assert {fail(watch, str(n), 100, used_to_answer=False) for n in range(50)} == {None}
    assert fail(in_outage(), "new", 101, used_to_answer=False) == 0


def test_in_an_outage_tries_stay_frequent_even_if_one_host_still_answers():
    watch = in_outage()
    watch.answered("intranet", 120)
    assert [fail(watch, "a", now, since=100) for now in (140, DAY)] == [10, 300]


def test_an_attempt_that_began_in_an_outage_is_excused_after_its_end():
    watch = in_outage()
    before = watch.evidence()
    for name in "bcde":
        watch.answered(name, 130)
    assert fail(watch, "a", 140, since=100, before=before) == 10
    assert fail(watch, "a", 150, since=100) is None


def test_a_few_dead_hosts_among_many_live_ones_are_charged():
    watch = OutageWatch()
    for n, name in enumerate("abc"):
        fail(watch, name, 100)
        for other in range(5):
            watch.answered(f"{n}-{other}", 101)
    assert [fail(watch, name, 102, since=100) for name in "abc"] == [None] * 3
