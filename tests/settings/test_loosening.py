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
        ([PRIVATE], [PRIVATE, {"host": "docs.a.test", "exclude": []}], True),
        ([PRIVATE], [PRIVATE | {"host": "a.test"}], True),
        ([QUICK], [QUICK | {"host": "*.a.test"}], True),
    ],
)
def test_site_tables_are_compared_for_every_host_that_either_side_names(old, new, is_looser):
    assert loosens(Settings(site=old), Settings(site=new)) is is_looser
