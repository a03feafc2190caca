import pytest

from roundcrawl.policy.copies.similarity import words
from roundcrawl.policy.robots_doubt import BROKEN, MISSING, classify_answer
from roundcrawl.policy.stand_ins.likeness import are_same, share_kept, sketch
from roundcrawl.policy.stand_ins.marks import mark_of

URL = "https://example.org/guide/ferries"
FORM = '<form><input name="user"><input type="password"></form>'
STORY = "The ferry leaves the north quay at seven and returns before dusk, whatever the weather may be like. "


def reason(title, text, html="<html>", links=10, url=URL):
    mark = mark_of(url, title, text, len(words(text)), html.encode(), links)
    return mark and mark.reason


@pytest.mark.parametrize(
    ("title", "text", "html", "expected"),
    [
        ("404 - Page not found", "Sorry, there is nothing here.", "<html>", "not_found"),
        ("Example Works", "Oops!\nThe page you are looking for doesn\u2019t exist.", "<html>", "not_found"),
        ("Example Works", "Error: 404\nTry the search.", "<html>", "not_found"),
        ("Example Works", "404. That's an error.", "<html>", "not_found"),
        ("Example Works", "Sorry, something went wrong, please try again later.", "<html>", "error_page"),
        ("One moment, please", "", "<html>", "bot_check"),
        ("example.org", "Checking if the site connection is secure", "<html>", "bot_check"),
        *((title, "nginx", "<html>", "not_found") for title in ("Example Works: 404", "404 Not Found")),
        *(("Example Works", text, "<html>", "not_found") for text in ("Status: 404", "Fehler: 404")),
        ("Example Works", "Example Works: 503 Service Unavailable", "<html>", "error_page"),
        ("Seite nicht gefunden | Stadtwerke", "Bitte nutzen Sie die Suche.", "<html>", "not_found"),
        ("ページが見つかりません", "", "<html>", "not_found"),
        ("Just a moment...", "", "<html>", "bot_check"),
        ("Hetki", "", "<script>window._cf_chl_opt = {}</script>", "bot_check"),
        ("Example Works", "We'll be back soon!\nThank you for your patience.", "<html>", "error_page"),
        ("Site en maintenance", "Revenez plus tard.", "<html>", "error_page"),
        ("503 Service Unavailable", "No server is available to handle this request.", "<html>", "error_page"),
        ("Log in - Example Works", STORY * 3, FORM, "sign_in"),
        ("Tervetuloa", "Anna tunnuksesi.", f"<main>{FORM}</main>", "sign_in"),
        (None, "", " \n", "empty"),
        ("Down for maintenance", f"{STORY * 3} Thank you for your patience.", "<html>", "error_page"),
        ("Wartungsarbeiten", f"{STORY * 3} Vielen Dank für Ihr Verständnis.", "<html>", "error_page"),
        ("Oops", f"Page not found\nWe couldn't find that page. {STORY * 3}", "<html>", "not_found"),
        ("Welcome to nginx!", "Further configuration is required.", "<html>", "error_page"),
        (None, "It works!", "<html>", "error_page"),
        ("IIS Windows Server", "", "<html>", "error_page"),
        ("Apache2 Debian Default Page: It works", f"The default welcome page. {STORY * 25}", "<html>", "error_page"),
        ("example.org", "This domain may be for sale. Ask our broker.", "<html>", "error_page"),
    ],
)
def test_stand_ins_are_known_by_their_marks(title, text, html, expected):
    assert reason(title, text, html, links=10 if title else 0) == expected


@pytest.mark.parametrize(
    ("title", "text", "html"),
    [
        ("Page not found", STORY * 7, "<html>"),
        *((title, STORY * 3, "<html>") for title in ("Access Denied", "Just a Moment", "Not Found", "Wartungsmodus")),
        ("Welcome to nginx!", STORY * 7, "<html>"),
        ("How it works", "Book, pay and board.", "<html>"),
        ("How to mend a 404 Page not found", STORY, "<html>"),
        ("Why sites say Checking your browser", STORY, "<html>"),
        ("Room 404", "Second floor, beside the lift.", "<html>"),
        ("Oak table", f"Oak table\n$1,404.00\n{STORY}", "<html>"),
        *(("Contact", f"Phone: {number}", "<html>") for number in ("404.555.0123", "404 555 0123", "404")),
        ("Decree No. 404", STORY, "<html>"),
        ("Our story", f"In 2019, something went wrong, and we started again.\n{STORY}", "<html>"),
        ("Checking your balance", STORY, "<html>"),
        ("Boiler maintenance", "Book a visit.", "<html>"),
        ("Log in", "How to get to your account.", "<html>"),
        ("Elm branch", "8 Elm Street, open daily.", f"<header>{FORM}</header><main></main>"),
        ("Contact", "Write to us.", '<textarea></textarea><div class="g-recaptcha"></div>'),
        ("Forum", "", '<main><form style="display: none"><input type="password"></form></main>'),
        ("Elm branch", "8 Elm Street.", '<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>'),
    ],
)
def test_pages_that_only_resemble_one_are_documents(title, text, html):
    assert reason(title, text, html) is None


def test_a_short_page_on_an_error_is_a_document_where_its_address_says_so():
    assert reason("Access denied", STORY) == "error_page"
    assert reason("Access denied", STORY, url="https://example.org/errors/access-denied") is None


def test_a_stand_in_is_the_same_whatever_it_quotes():
    def notice(path, title, reference):
        return sketch(
            f"{title}: tilapäinen häiriö osoitteessa {path}. Viite {reference}", f"https://a.test{path}", title
        )

    assert are_same(notice("/a", "Lautat", "7f3a-01"), notice("/b/c?d=e", "Junat ja bussit", "2031-03-14T09:15"))
    assert are_same(*(sketch(f"网站正在升级。编号{number}。请稍后再来", URL) for number in (8812, 9907)))
    assert not are_same(sketch("The pool has closed for good.", URL), sketch("The gym has moved upstairs.", URL))
    assert share_kept(STORY, f"We use cookies. {STORY} All rights reserved.") == 1


@pytest.mark.parametrize(
    ("path", "status", "body", "expected"),
    [
        ("/robots.txt", 200, b"<pre>User-agent: *\nDisallow:</pre>", None),
        ("/robots.txt", 200, "User-agent: *".encode("utf-16"), None),
        ("/robots.txt", 200, b"# All are welcome\n", None),
        ("/robots.txt", 200, b"", MISSING),
        ("/robots.txt", 404, b"", MISSING),
        ("/robots.txt", 200, b"upstream error", BROKEN),
        ("/robots.txt", 200, b"<!doctype html><script>log({userAgent:navigator.userAgent})</script>", BROKEN),
        ("/robots.txt", 200, b"<html><script>frame({\n  allow: 'autoplay'\n})</script><p>We allow: dogs", BROKEN),
        ("/robots.txt", 200, b"<html><script>a()</script>\rUser-agent: *\rDisallow: /", None),
        ("/robots.txt", 200, b"<p>Allow cookies: yes</p><p>Sitemap</p>", BROKEN),
        ("/robots.txt", 200, b"<table><tr><td>User-Agent: roundcrawl</td></tr></table>", BROKEN),
        ("/robots.txt", 403, b"", BROKEN),
        ("/login", 404, b"", BROKEN),
    ],
)
def test_what_is_no_robots_file(path, status, body, expected):
    assert classify_answer(f"https://a.test{path}", status, body) == expected
