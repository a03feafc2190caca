import pytest

from roundcrawl.policy.copies.print_views import is_print_view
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


@pytest.mark.parametrize(
    ("path", "title", "page_title", "expected"),
    [
        ("/p.php?id=7", "Print: Fares rise", "Fares rise | The Harbour Herald", True),
        ("/7", "Fares rise printable version", "Herald - Fares rise", True),
        ("/news/fares/tulosta", "Fares rise (tulosta)", "Fares rise | Herald", True),
        ("/news/fares?print=1", "Reader: Fares rise", "Fares rise | The Harbour Herald", True),
        ("/print/nurse", "Print: Nurse | Example Works", "Pilot | Example Works", False),
        ("/news/senior-fares", "Senior fares", "Fares | Co", False),
        ("/news/fares/senior", "Senior fares | Co", "Fares | Co", False),
        ("/news/fares/red", "Red | The Harbour Herald", "Fares | The Harbour Herald", False),
    ],
)
def test_whether_a_title_and_url_are_those_of_a_print_view(path, title, page_title, expected):
    assert is_print_view(f"http://a.test{path}", title, "http://a.test/news/fares", page_title) is expected
