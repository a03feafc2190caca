"""Records and dictionaries take different ways into Arrow, and have to arrive alike."""

from dataclasses import asdict

import pytest

from roundcrawl.model.records import Host, LinkKind, Outlinks, RulesFile, State, Url
from roundcrawl.store.arrow import to_arrow, to_records
from roundcrawl.store.schema import HOSTS, OUTLINKS, URLS

NOW = 1_800_000_000.0000004
URL = Url.new("https://example.org/é", NOW, depth=2)
RECORDS = {
    URLS: [URL, URL.replace(url_id=2**64 - 1, state=State.EXCLUDED, next_due_at=None, last_fetched_at=7)],
    HOSTS: [
        Host(host="a.org"),
        Host(host="b.org", addresses=("192.0.2.1",), origins=(vars(RulesFile("o", "a", NOW)),)),
    ],
    OUTLINKS: [Outlinks(1, URL.url, URL.host, NOW, LinkKind.LINK, [URL.url], texts=["é"])],
}


@pytest.mark.parametrize("table", RECORDS, ids=lambda table: table.name)
def test_records_give_the_same_table_as_their_dictionaries(table):
    dictionaries = [asdict(record) for record in RECORDS[table]]
    assert to_arrow(table, RECORDS[table], shard=0, round=3) == to_arrow(table, dictionaries, shard=0, round=3)


def test_a_wait_never_comes_back_shorter():
    (url,) = to_records(Url, to_arrow(URLS, [URL], shard=0, round=0))
    assert NOW <= url.next_due_at < NOW + 2e-6
