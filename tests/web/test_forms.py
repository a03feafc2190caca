"""Login forms are sent as a browser sends them, and a second step is told from an ordinary page."""

from email import message_from_bytes
from urllib.parse import quote

import pytest
import webencodings

from roundcrawl.web.login_page import LoginPage

URL = "https://h/door"
FIELDS = "<input name=u><input name=p type=password>"
HIDDEN = "<input type=hidden name=t value=1>"


def submit(markup, password="w", content_type=None):
    page = LoginPage(URL, markup if isinstance(markup, bytes) else markup.encode(), content_type)
    return page.form_with(["u", "p"]).submit({"u": "ada", "p": password})


@pytest.mark.parametrize(
    ("markup", "body"),
    [
        (f"<table><form><tr><td>{FIELDS}</td></tr>\r\n{HIDDEN}</form></table><input name=x>", "u=ada&p=w&t=1"),
        (f"<div><form></div>{FIELDS}<script>'</form>'</script>{HIDDEN}</form><input name=x>", "u=ada&p=w&t=1"),
        (f"<form><div>{FIELDS}</form>{HIDDEN}</div><input name=x>", "u=ada&p=w&t=1"),
        (f"<input name=t value=1 form=f><form id=f>{FIELDS}<input name=x form=g></form>", "t=1&u=ada&p=w"),
        ("<form id=f></form><input name=u form=f><input name=p form=f><button form=f name=b>", "u=ada&p=w&b="),
        (f"<form>{FIELDS}<input name=x disabled><fieldset disabled><input name=y></fieldset>", "u=ada&p=w"),
        (f"<form>{FIELDS}<button name=a disabled></button><button name=b value=1></button>", "u=ada&p=w&b=1"),
        (f"<form>{FIELDS}<button name=a>Search</button><input type=submit name=b value=Login>", "u=ada&p=w&b=Login"),
        (f"<form>{FIELDS}<button type=button name=a></button><input type=image name=b>", "u=ada&p=w&b.x=0&b.y=0"),
        (f"<form>{FIELDS}<input type=checkbox name=a><input type=checkbox name=b checked>", "u=ada&p=w&b=on"),
        (f"<form>{FIELDS}<select name=s><option>a<option selected>b</select>", "u=ada&p=w&s=b"),
        (f"<form>{FIELDS}<textarea name=t>a\nb</textarea>", "u=ada&p=w&t=a%0D%0Ab"),
        (f"<form>{FIELDS}<input type=hidden name=_charset_>", "u=ada&p=w&_charset_=UTF-8"),
        (f"<form enctype=TEXT/plain>{FIELDS}", "u=ada\r\np=w\r\n"),
    ],
)
def test_the_entries_are_those_of_the_controls_that_the_form_owns(markup, body):
    assert submit(markup).body.decode() == body


@pytest.mark.parametrize(
    ("button", "action", "method"),
    [
        ("<button>", "https://h/base/a", "GET"),
        ("<button formaction=b formmethod=post>", "https://h/base/b", "POST"),
        ("<button formaction=''>", URL, "GET"),
        ("<button formaction=//other/ disabled></button><button>", "https://h/base/a", "GET"),
    ],
)
def test_the_button_may_choose_the_action_and_the_method(button, action, method):
    sent = submit(f"<base href=/base/><form action=a>{FIELDS}{button}")
    assert (sent.action, sent.method) == (action, method)


def test_multipart():
    sent = submit(f"<form>{FIELDS}<input type=file name='a\"'><button formenctype=multipart/form-data>", "\u00e9 &")
    parts = message_from_bytes(f"Content-Type: {sent.content_type}\r\n\r\n".encode() + sent.body).get_payload()
    assert [
        (part.get_param("name", header="content-disposition"), part.get_filename(), part.get_payload(decode=True))
        for part in parts
    ] == [("u", None, b"ada"), ("p", None, "\u00e9 &".encode()), ("a%22", "", b"")]


@pytest.mark.parametrize(
    ("head", "content_type", "sent"),
    [
        ("<meta charset=tis-620><form>", None, b"\xa1&#233;"),
        ("<meta charset=utf-8><form>", "text/html; charset=TIS-620", b"\xa1&#233;"),
        ("<form accept-charset='nonsense latin1 utf-8'>", "text/html; charset=utf-8", b"&#3585;\xe9"),
        ("<meta charset=tis-620><form accept-charset=utf-16>", None, "\u0e01\u00e9".encode()),
        ("<form>", "text/html", "\u0e01\u00e9".encode()),
    ],
)
def test_the_encoding_is_the_forms_or_else_the_pages(head, content_type, sent):
    assert submit(head + FIELDS, "\u0e01\u00e9", content_type).body.decode() == f"u=ada&p={quote(sent)}"


def test_a_form_in_any_encoding_of_the_web_can_be_sent():
    for name in set(webencodings.LABELS.values()) - {"replacement", "hz-gb-2312", "iso-2022-kr"}:
        sent = submit(webencodings.encode(f"<form>{FIELDS}", name), "\U0001f511", f"text/html; charset={name}")
        assert sent.body.startswith(b"u=ada&p=%"), name


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<form><input name=c autocomplete=one-time-code></form>", True),
        ("<form><input name='user[otp_attempt]'></form>", True),
        ("<h1>Approve the sign-in on your phone</h1><a href=/logout>Log out</a>", True),
        ("<h1>Shop</h1><form method=post><input name=code></form>", False),
        ("<h1>Two-factor authentication</h1><form><input name=otp></form>" + "<p>How to turn it on." * 200, False),
    ],
    ids=["autocomplete", "name", "heading", "voucher", "article"],
)
def test_a_second_step_is_told_from_a_page(markup, expected):
    assert LoginPage(URL, markup.encode()).is_second_step() is expected
