import pytest

from roundcrawl.policy.copies.titles import titles_match


@pytest.mark.parametrize(
    ("one", "other", "on_one_site", "expected"),
    [
        ("Ferry fares rise | Herald", "Ferry Fares Rise - Herald", True, True),
        ("Ferry fares rise", "Print: Ferry fares rise", True, True),
        ("Ferry fares rise | Herald", "The Courier: Ferry fares rise", False, True),
        ("Nurse | Example Works", "Pilot | Example Works", True, False),
        ("Welder", "Senior Welder", True, False),
        ("Works", "Welder in Alderton | Works", True, False),
        ("Welder in Alderton | Works", "Nurse in Birchton | Jobs", False, False),
    ],
)
def test_whether_two_titles_name_one_page(one, other, on_one_site, expected):
    assert titles_match(one, other, on_one_site=on_one_site) is expected
    assert titles_match(other, one, on_one_site=on_one_site) is expected
