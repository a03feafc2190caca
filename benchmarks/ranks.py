"""The time and memory of `roundcrawl rank`: python -m benchmarks.ranks [--pages N]

Each page has 40 links, and each host 1,000 pages. Nine links in ten stay on their host, and a few pages of each host
get most of them. The store has only the tables that a ranking reads. The limit is 1.5 GB.
"""

import argparse
import subprocess
import sys
import tempfile
import time

from benchmarks.support.memory import PeakMemory
from roundcrawl.query.connection import connect
from roundcrawl.query.views import create_store
from roundcrawl.settings import Settings
from roundcrawl.store import parquet
from roundcrawl.store.database import database
from roundcrawl.store.owners import owners_of
from roundcrawl.store.schema import CATALOG, OUTLINKS, URLS
from roundcrawl.store.sql import query
from roundcrawl.store.store import Store
from roundcrawl.store.suffixes import sharding_of

LINKS, HOST_PAGES, MOST_MEGABYTES = 40, 1_000, 1_500
PAGES = f"""SELECT range AS page, 'site' || page // {HOST_PAGES} || '.test' AS host,
    'https://' || host || '/articles/' || page % {HOST_PAGES} AS url, md5_number_lower(url) AS url_id
    FROM range($pages)"""
# The k-th link of a page leads into the k-th of 40 ranges of a host's pages. The ranges grow, so the first are popular.
TARGETS = f"""['https://site' || if(k % 10 = 0, hash(page, k) % $hosts, page // {HOST_PAGES})::INTEGER
    || '.test/articles/' || (k + k * k * 3 // 5 + hash(k, page) % (k + 1))::INTEGER FOR k IN range({LINKS})]"""


def build(store, pages):
    head = create_store(store)
    values = {
        CATALOG: {"standing": "'kept'"},
        URLS: {"state": "'fetched'", "purpose": "'page'", "priority": "1"},
        OUTLINKS: {
            "kind": "'link'",
            "fetched_at": "now()",
            "targets": TARGETS.replace("$hosts", str(pages // HOST_PAGES)),
            "in_content": f"[k >= 30 FOR k IN range({LINKS})]",
        },
    }
    files = []
    with database(store) as db:
        known = db.materialize(PAGES, pages=pages)
        owners = owners_of(db, known, sharding_of(store, head))
        for table, own in values.items():
            given = {"url_id": "url_id", "url": "url", "host": "host", "shard": "owner", "round": "0"} | own
            columns = ", ".join(f'({given.get(c.name, "NULL")})::{c.type} AS "{c.name}"' for c in table.columns)
            rows = query(f"SELECT {columns} FROM known JOIN owners USING (host)", known=known, owners=owners)
            files += parquet.write(store, table, db.batches(rows, table.group_rows), 0, by_shard=True)
    store.commit(lambda _: {"round": 0, "files": files})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=2_500_000)
    pages = parser.parse_args().pages
    with tempfile.TemporaryDirectory() as folder:
        build(store := Store.at(folder, Settings()), pages)
        size, started = sum(file.size for file in store.head().files_of(OUTLINKS)), time.monotonic()
        with (peak := PeakMemory()):
            subprocess.run([sys.executable, "-m", "crawl_cli", "rank", "--store", folder], check=True)
        print(f"{time.monotonic() - started:.0f} s, {peak.cpu_seconds:.0f} CPU seconds, {peak.megabytes:,.0f} MB")
        with connect(store) as connection:
            ((ranked, counted, mean),) = connection.sql(
                "SELECT count(*), sum(inlinks), avg(rank) FROM ranks"
            ).fetchall()
    print(f"{pages * LINKS:,} links in {size / 1e6:,.0f} MB, of which {counted:,} lead to another document")
    print(f"{ranked:,} documents, with a mean rank of {mean:.6f}")
    if peak.megabytes > MOST_MEGABYTES:
        sys.exit(f"The ranking took over {MOST_MEGABYTES:,} MB.")


if __name__ == "__main__":
    main()
