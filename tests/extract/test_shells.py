"""Which pages are shells, which `render = "auto"` runs, and which of those are no document as they are."""

from dataclasses import replace

import pytest

from roundcrawl.extract.page import build_page
from tests.extract.samples import BLOCKS, BUILT_IN, FAST, parse, prose, source

APP = "<title>Shop</title><script src=/app.js></script>"
MENU = "".join(f"<a href=/{n}>Department number {n}</a> " for n in range(20))
FRAME = f"<header><h1>The Shop</h1><nav>{MENU}</nav></header>{{}}<footer><p>{prose(1, 80)}</p></footer>"
each_extractor = pytest.mark.parametrize("options", [BLOCKS, FAST], ids=lambda options: options.extractor)


@each_extractor
@pytest.mark.parametrize(
    "body",
    [
        "<div id=shop></div>",
        "<div id=app></div><noscript>" + "Turn scripts on. " * 20,
        *(f"<div id=shop><p>{line}</p></div>" for line in ("Loading", "Wird geladen", "読み込み中", "Идёт загрузка")),
        "<p>Un instant, nous préparons votre page…</p>",
        "<p>Sie müssen JavaScript aktivieren, um diese App zu nutzen.</p><div id=shop></div>",
        "<app-root>Bitte warten, die Anwendung startet gleich.</app-root>",
        "<h1>The Shop</h1><div id=root><img src=spinner.gif alt=''></div><p>Loading...</p>",
        FRAME.format("<div id=root></div>"),
        FRAME.format("<div id=shop>Cargando</div>"),
        f"<div id=__next>{FRAME.format('<main><div class=skeleton></div><div class=skeleton></div></main>')}</div>",
        f"<div id=app></div><div id=consent><p>{prose(2, 50)}</p></div>",
        f"<div id=app></div><div class=cookie-bar><p>{prose(2, 50)}</p></div>",
    ],
    ids=lambda body: body[:40],
)
def test_a_shell_with_no_text_of_its_own_is_blank(body, options):
    page = parse(APP + body, options=options)
    assert page.is_shell
    assert page.is_blank


@each_extractor
@pytest.mark.parametrize(
    ("markup", "is_shell"),
    [
        ("<p>Loading", False),
        ('<script type="application/ld+json">{}</script>', False),
        (f"{APP}<p>{prose(0)}", False),
        (f"{APP}<div id=app></div><p>{prose(0)}", False),
        (APP + FRAME.format("<main><p>We are closed today.</p></main>"), False),
        (APP + FRAME.format(""), False),
        (APP + FRAME.format("<h2>Our offers of the week, from all departments</h2><div id=root></div>"), True),
        (APP + FRAME.format("<main><h1>Members</h1><table><tbody></tbody></table></main>"), True),
        (APP + FRAME.format("<h2>Our products</h2><div class=products>Loading products…</div>"), True),
        (APP + FRAME.format("<main><h1>Release notes</h1><release-notes></release-notes></main>"), True),
        (APP + FRAME.format("<main><h1>Timetable</h1><iframe src=/times></iframe></main>"), True),
        (f"{APP}<div id=shop v-cloak><p>{prose(0)}</p><p>{{{{ price }}}}</p></div>", True),
        (f"{APP}<div id=app></div><div class=notice><p>We use cookies. {prose(0)}</div>", True),
        (f"{APP}<p>We are closed today.</p>", True),
        (f"{APP}<p>本日は休業です。</p>", True),
        (f"{APP}<p>Call 555 0100</p>", True),
        (f"{APP}<h1>Thank you</h1>", True),
        (f"{APP}<h1>JavaScript</h1><p>To be continued…</p>", True),
        (f"{APP}<div id=app><h1>Contact</h1><p>Ask for Jane</p></div><div id=fb-root></div>", True),
        (f"{APP}<img src=heron.jpg>", True),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_short_page_is_not_blank(markup, is_shell, options):
    page = parse(markup, options=options)
    assert (page.is_shell, page.is_blank) == (is_shell, False)


def test_a_page_that_has_its_text_in_noscript_is_not_blank():
    posts = "".join(f"<p>{prose(number, 60)}</p>" for number in range(4))
    page = parse(f"{APP}<section id=main></section><noscript><h1>A thread</h1>{posts}", options=BLOCKS)
    assert (page.is_shell, page.is_blank, prose(3, 60) in page.text) == (True, False, True)


def test_a_sentence_that_scripts_have_written_is_no_placeholder():
    def is_blank(line):
        given = replace(source(f"{APP}<div id=app><p>{line}</p></div>"), is_rendered=True)
        return build_page(given, BUILT_IN.extractor_for("text/html").extract(given)).is_blank

    assert [is_blank("We are closed today."), is_blank("Loading")] == [False, True]


def test_a_shell_from_which_rules_read_values_is_not_blank():
    assert not parse(f"{APP}<div id=app></div>", options=replace(BLOCKS, fields=(("name", "title"),))).is_blank
