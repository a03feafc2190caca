import roundcrawl
from roundcrawl.operate.upkeep import compact, reprocess
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.upkeep.verify import verify


def test_reprocess_fills_new_fields_from_the_latest_bodies_with_no_request(town, own):
    cursor, requests = own.cursor(), len(own.web.log)
    unchanged = "SELECT url, text, signals, first_seen_at, last_changed_at, last_checked_at FROM documents ORDER BY url"
    before, archived = own.sql(unchanged), own.sql("SELECT url, text FROM archive")
    own.configure(site=[{"host": town.shop.host, "fields": {"cost": "p.price"}}])
    with Runner(own.store) as runner:
        assert (
            reprocess(runner, own.operator)
            == own.sql("SELECT count(*) FROM responses WHERE host = 'shop.example'")[0][0]
        )
        assert reprocess(runner, own.operator) == 0

    assert len(own.web.log) == requests
    costs = "SELECT title, fields['cost'] FROM documents WHERE cardinality(fields) > 0 ORDER BY 1"
    assert own.sql(costs) == [("Kettle", "25"), ("Teapot", "35")]
    assert (own.sql(unchanged), own.sql("SELECT url, text FROM archive")) == (before, archived)
    events = [(each.op, each.reason, each.title) for each in roundcrawl.changes(own.location, cursor, text=True)]
    assert sorted(events) == [("upsert", "reprocessed", "Kettle"), ("upsert", "reprocessed", "Teapot")]

    own.configure(archive_days=0, grace_seconds=0)
    compact(own.store)
    assert (own.sql(unchanged), len(own.sql(costs))) == (before, 2)
    assert verify(own.store) == []


def test_reprocessing_an_old_round_brings_no_old_version_back(town, own):
    own.configure(site=[{"host": "*", "fields": {"cost": "p.price", "heading": "h1"}}])
    with Runner(own.store) as runner:
        assert reprocess(runner, own.operator, range(town.before + 1))
    assert own.documents() == town.crawl.documents()
    fields = dict(own.sql("SELECT title, fields FROM documents"))
    assert (fields["Kettle"], fields["Teapot"]) == ({"price": "25"}, {"cost": "35", "heading": "Story"})
