import random
from functools import partial

import pyarrow as pa
import pytest

from roundcrawl.frontier.judging import with_verdicts
from roundcrawl.policy.admission import Admission
from roundcrawl.settings import Settings
from roundcrawl.store.database import database
from roundcrawl.store.seeds import admission_for
from roundcrawl.store.store import Store
from roundcrawl.web.urls import domain_of, host_of

HOSTS = [f"{front}{name}.org" for name in "abcdef" for front in ("", "www.", "blog.")]
PATHS = ["/", "/docs", "/docs/", "/docs/a.html", "/docs/b.html?c=/d/", "/docs/v1.2", "/news/a", "/" + "long" * 1100]
SITES = [
    {"host": "a.org", "exclude": ["news"]},
    {"host": "*.b.org", "priority": 3, "max_depth": 1},
    {"host": "blog.b.org", "revisit_hours": 2},
    {"host": "c.org", "include": ["docs"], "hot": ["html"]},
]


def random_row(rng, number):
    host, purpose = rng.choice(HOSTS), rng.choice(["page"] * 5 + ["sitemap", "resource"])
    return {
        "url_id": number,
        "url": f"{rng.choice(['https'] * 5 + ['ftp'])}://{host}{rng.choice(PATHS)}",
        "host": host,
        "purpose": purpose,
        "depth": 0 if host.startswith("www.") else rng.choice([0, 1, 1, 2]),
        "hops": rng.choice([0] * 9 + [11]),
        "named_by": rng.choice([None, host, "www.d.org"]) if purpose == "sitemap" else None,
        "listed_by": rng.choice([None, None, "https://a.org/feed", "https://f.org/feed"]),
        "linker_bits": rng.choice([0, 0, 1, 2, 3]),
    }


@pytest.mark.parametrize("scope", ["seeds", "prefix", "host", "domain", "web"])
@pytest.mark.parametrize("sites", [[], SITES, [{"host": "*", "exclude": ["html"]}]], ids=["none", "some", "all"])
def test_judging_by_cases_gives_each_url_the_verdict_that_it_would_get_alone(tmp_path, scope, sites):
    rng, settings = random.Random(0), Settings(scope=scope, site=sites)
    rows = [random_row(rng, number) for number in range(1, 3000)]
    added_by = {f"https://{rng.choice(HOSTS[:11])}{rng.choice(PATHS[1:-1])}": None for _ in range(25)}
    added_by["https://e.org/news/a"] = "https://a.org/docs"
    hosts = list(map(host_of, added_by))
    seeds = {"url": [*added_by], "host": hosts, "domain": [*map(domain_of, hosts)], "added_by": [*added_by.values()]}
    alone = Admission(settings, added_by, added_by)
    store = Store.at(str(tmp_path), settings)
    store.create()
    with database(store) as db:
        judged = with_verdicts(db, db.load(pa.Table.from_pylist(rows)), partial(admission_for, db, db.load(seeds)))
        found = db.rows("SELECT refusal, importance, fixed, hot FROM judged ORDER BY url_id", judged=judged)
    assert found == [
        (
            alone.refusal(url, host, purpose, depth, hops, named_by, listed_by),
            alone.importance(host, depth, bits),
            alone.fixed_interval(url, host),
            alone.is_hot(url, host),
        )
        for _, url, host, purpose, depth, hops, named_by, listed_by, bits in map(dict.values, rows)
    ]
