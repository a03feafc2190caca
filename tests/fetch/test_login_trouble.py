"""Sign-ins that fail: a passing fault closes no site for good, and a wrong password locks no account."""

from types import SimpleNamespace

import pytest

from roundcrawl.fetch.login import attempts
from roundcrawl.model.records import DAY, HOUR, Host
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, redirect
from tests.simweb.server import serving
from tests.support.advice import advice_on
from tests.support.crawling import Crawl
from tests.support.members import ENVIRONMENT, NOTES, SIGN_OUT, Members

STEPS = {
    "code": '<form method="post"><input name="c" autocomplete="one-time-code"></form>',
    "question": '<form method="post">Wie hie&szlig; Ihr erstes Tier? <input name="antwort"></form>',
}


def answer_instead(members, reply, posts):
    """Those of the sign-ins that `posts` numbers get `reply`."""
    check = members.desk.pages["/session"]

    def answer(request):
        usual = check(request)
        return reply if len(members.posts) in posts else usual

    members.desk.pages["/session"] = answer
    return members


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    web = Web(delay=0)
    sites = {
        "hiccup": answer_instead(Members(web.site("hiccup"), session_pages=5), Reply("", 419), [2]),
        "stale": answer_instead(Members(web.site("stale"), session_pages=5), Reply("", 419), range(2, 99)),
        "changed": answer_instead(Members(web.site("changed"), session_pages=5), Reply("", 403), range(2, 99)),
        "elsewhere": Members(web.site("elsewhere")),
        "lean": Members(web.site("lean")),
    }
    for case, form in STEPS.items():
        members = sites[case] = answer_instead(Members(web.site(case)), redirect("/more", 302), range(99))
        members.site.pages["/more"] = Reply(form + SIGN_OUT)
        members.site.fallback = lambda _: redirect("/more", 302)
    public = sites["public"] = answer_instead(
        Members(web.site("public")), Reply("<p>Wrong name or password"), range(99)
    )
    public.site.pages["/"] = Reply(article("open to all"))
    coy = sites["coy"] = Members(web.site("coy"))
    answer_instead(coy, Reply("", 302, {"Location": "/sorry", "Set-Cookie": "flash=1"}), range(99))
    coy.site.pages["/sorry"] = Reply("<p>Leider nicht")
    stranger = web.site("stranger", seeded=False)
    button = f'<button formmethod="post" formaction="{stranger.url("/session")}">'
    sites["elsewhere"].desk.pages["/door"] = Reply(f'<form><input name="name"><input name="word">{button}')
    sites["lean"].site.pages["/"] = Reply(article("lean") + SIGN_OUT)
    desk = sites["dashboard"] = Members(web.site("dashboard"))
    desk.site.pages["/"] = redirect("/home", 302)
    menu = "".join(f'<a href="{note}">Note</a>' for note in NOTES)
    desk.site.pages["/home"] = Reply(f'<nav>{menu}</nav><form method="post"><input name="status"></form>')
    with serving(web), pytest.MonkeyPatch.context() as environment:
        for name, value in ENVIRONMENT.items():
            environment.setenv(name, value)
        tables = [members.settings() for members in sites.values()]
        crawl = Crawl(web, tmp_path_factory.mktemp("login-trouble"), scope="host", shards=1, site=tables).seed()
        crawl.run()
        yield SimpleNamespace(crawl=crawl, sites=sites, stranger=stranger, advice=advice_on(crawl.store))


def details(crawled, case):
    query = "SELECT detail FROM urls WHERE host = ? AND reason = 'login' AND purpose = 'page'"
    return "\n".join(detail for (detail,) in crawled.crawl.sql(query, crawled.sites[case].site.host))


def test_one_stale_form_costs_no_page(crawled):
    assert crawled.sites["hiccup"].urls() <= crawled.crawl.documents().keys()


@pytest.mark.parametrize(("case", "posts"), [("stale", 3), ("changed", 2)])
def test_a_password_that_has_worked_is_tried_again_later(crawled, case, posts):
    assert len(crawled.sites[case].posts) == posts
    assert "It is tried again after 1 h" in details(crawled, case)


@pytest.mark.parametrize("case", STEPS)
def test_a_second_step_is_no_success(crawled, case):
    members = crawled.sites[case]
    assert not [url for url in crawled.crawl.documents() if url.startswith(members.site.url())]
    assert f"{members.site.url('/more')} asks for a second step" in crawled.advice
    crawled.crawl.seed(members.site.url("/note/ash")).run()
    assert details(crawled, case).count("asks for a second step") == 2
    assert len(members.posts) == 1


@pytest.mark.parametrize(("case", "posts"), [("public", 1), ("coy", 2)])
def test_a_wrong_password_is_not_sent_in_each_round_though_no_form_shows(crawled, case, posts):
    members = crawled.sites[case]
    for note in NOTES[:2]:
        crawled.crawl.seed(members.site.url(note)).run()
    assert len(members.posts) == posts


def test_a_short_page_with_a_menu_and_a_form_is_no_second_step(crawled):
    assert {crawled.sites["dashboard"].site.url(note) for note in NOTES} <= crawled.crawl.documents().keys()


def test_a_button_sends_the_password_to_no_other_site(crawled):
    assert not crawled.crawl.web.seen(crawled.stranger)
    assert "would send the password to" in details(crawled, "elsewhere")


def test_no_advice_leads_to_a_link_that_signs_out(crawled):
    assert crawled.sites["lean"].site.url() in crawled.crawl.documents()
    assert "follow_nofollow" not in crawled.advice


def hours_of_tries(record, after):
    """When the password is sent in four days, if each try fails."""
    hours = []
    for now in range(0, int(4 * DAY), 600):
        while attempts.reason_to_wait(record, "abc", now) is None:
            record = after(record, "abc", now, "it failed")
            hours.append(now / HOUR)
    return hours


def test_how_often_a_failing_password_is_sent():
    new = Host(host="h")
    working = attempts.after_success(new, "abc")
    assert hours_of_tries(new, attempts.after_refusal) == [0]
    assert hours_of_tries(working, attempts.after_refusal) == [0, 1]
    assert hours_of_tries(working, attempts.after_transient_failure) == [0, 0, 1, 3, 7, 15, 31, 55, 79]


def test_a_refusal_stands_until_an_operator_asks_or_the_values_change():
    refused = attempts.after_success(attempts.after_refusal(Host(host="h"), "abc", 100, "no"), "other")
    assert attempts.reason_to_wait(refused, "abc", 300, asked_at=50)
    assert not attempts.reason_to_wait(refused, "abc", 300, asked_at=200)
    assert not attempts.reason_to_wait(refused, "new", 300)


def test_a_wait_that_was_set_by_a_clock_far_ahead_does_not_hold():
    working = attempts.after_success(Host(host="h"), "abc")
    assert not attempts.reason_to_wait(attempts.after_refusal(working, "abc", 30 * DAY, "no"), "abc", DAY)
