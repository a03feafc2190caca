"""What a seed brings into scope by way of its redirects."""

from itertools import pairwise

import pytest

from roundcrawl.policy.admission import Admission
from roundcrawl.settings import Settings

# The scope, the seed and its redirects, a URL that they bring, and one that they do not.
CASES = [
    ("prefix", "a.org/docs a.org/manual/intro", "a.org/manual/setup", "a.org/shop"),
    ("prefix", "a.org/docs a.org/manual/basics", "a.org/manual/setup", "a.org/shop"),
    ("prefix", "a.org/docs a.org/manual/getting-started/", "a.org/manual/setup/", "a.org/shop"),
    ("prefix", "a.org/docs a.org/manual a.org/manual/", "a.org/manual/setup", "a.org/shop"),
    ("prefix", "a.org/docs a.org/v2/docs", "a.org/v2/docs/setup", "a.org/v2/shop"),
    ("prefix", "a.org/docs a.org/en/stable/", "a.org/en/stable/setup", "a.org/en/old/"),
    ("prefix", "a.org/teams/old a.org/teams/new", "a.org/teams/new/plan", "a.org/teams/other"),
    ("prefix", "ada.org/ blogs.com/users/ada", "blogs.com/users/ada/post", "blogs.com/users/bob"),
    ("host", "ada.org/ blogs.com/@ada", "blogs.com/@ada/post", "blogs.com/@bob"),
    ("host", "ada.org/ blogs.com/in/ada www.blogs.com/in/ada/", "www.blogs.com/in/ada/post", "www.blogs.com/in/bob"),
    ("host", "ada.org/ blogs.com/ada/home", "blogs.com/ada/post", "blogs.com/bob"),
    ("host", "ada.org/ blogs.com/ada blogs.com/", "blogs.com/ada/post", "blogs.com/bob"),
    ("host", "ada.blogs.com/ blogs.com/@ada", "blogs.com/@ada/post", "blogs.com/@bob"),
    ("host", "old.org/ new.org/", "new.org/shop", "shop.new.org/"),
    ("host", "old.org/ new.org/en/home", "new.org/de/shop", "shop.new.org/"),
    ("host", "old.org/ new.org/ new.org/wiki/Welcome_all", "new.org/shop", "shop.new.org/"),
    ("host", "old.org/a/b new.org/a/b", "new.org/shop", "shop.new.org/"),
    ("host", "ferry.org/ ferry-lines.com/site/news", "ferry-lines.com/shop", "shop.ferry-lines.com/"),
    ("host", "a.org/ docs.a.org/en/latest/", "docs.a.org/en/old/", "shop.a.org/"),
    ("domain", "ada.org/ blogs.com/@ada", "blogs.com/@ada/post", "help.blogs.com/@ada/post"),
    ("domain", "ada.org/ ada.blogs.com/", "ada.blogs.com/post", "bob.blogs.com/"),
    ("domain", "old.org/ www.new.org/", "shop.new.org/", "other.org/"),
]


@pytest.mark.parametrize(("scope", "chain", "inside", "outside"), CASES)
def test_a_redirect_brings_what_its_seed_stood_for(scope, chain, inside, outside):
    seeds = [f"https://{each}" for each in chain.split()]
    admission = Admission(Settings(scope=scope), seeds, {target: source for source, target in pairwise(seeds)})
    verdicts = [
        admission.refusal(f"https://{each}", each.partition("/")[0], "page", 1, 0) for each in (inside, outside)
    ]
    assert verdicts == [None, "scope"]
