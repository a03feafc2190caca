import pytest

from roundcrawl.settings import Settings
from roundcrawl.settings.loosening import loosens

PRIVATE = {"host": "*.a.test", "exclude": ["/private"]}
QUICK = {"host": "a.test", "delay_seconds": 0.1}


@pytest.mark.parametrize(
    ("old", "new", "is_looser"),
    [
        ([PRIVATE], [PRIVATE], False),
        ([], [PRIVATE, {"host": "b.test", "delay_seconds": 5, "connections": 1}], False),
        ([PRIVATE], [], True),
        ([], [QUICK], True),
        ([], [{"host": "a.test", "connections": 2}], True),
        ([], [{"host": "*", "follow_nofollow": True}], True),
        ([], [{"host": "a.test", "not_traps": ["."]}], True),
        ([], [{"host": "a.test", "hot": ["."]}], True),
        ([], [{"host": "a.test", "allow_posts": ["."]}], True),
        ([], [{"host": "a.test", "revisit_hours": 1}], True),
        ([], [{"host": "a.test", "render": "auto"}], True),
        ([], [{"host": "a.test", "render": "never"}], False),
        ([], [{"host": "a.test", "click": ["button"]}], True),
        ([PRIVATE], [PRIVATE, {"host": "docs.a.test", "exclude": []}], True),
        ([PRIVATE], [PRIVATE | {"host": "a.test"}], True),
        ([QUICK], [QUICK | {"host": "*.a.test"}], True),
    ],
)
def test_site_tables_are_compared_for_every_host_that_either_side_names(old, new, is_looser):
    assert loosens(Settings(site=old), Settings(site=new)) is is_looser


@pytest.mark.parametrize(
    ("key", "strict", "loose"),
    [
        ("revisit_days", 3, 0.1),
        ("sitemap_seconds", 3600, 60),
        ("schemes", ["https"], ["http", "https"]),
        ("render", "never", "auto"),
        ("render", "auto", "always"),
    ],
)
def test_a_setting_that_sends_more_requests_is_looser(key, strict, loose):
    assert loosens(Settings(**{key: strict}), Settings(**{key: loose}))
    assert not loosens(Settings(**{key: loose}), Settings(**{key: strict}))
