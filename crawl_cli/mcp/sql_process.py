"""The process that answers one call of the tool `sql`: a request on stdin, and an answer on stdout, both as JSON.

DuckDB can neither interrupt nor account for a single function, such as one that builds a huge list. A process can be
bounded whatever it runs, and leaves no state to the next query.
"""

import json
import resource
import signal
import sys
from contextlib import suppress
from itertools import chain
from typing import Any

from crawl_cli.output.formats import to_json, with_json_parsed
from roundcrawl.errors import CrawlError
from roundcrawl.query.confined import confined
from roundcrawl.query.site_rules import records_advice
from roundcrawl.settings import Settings
from roundcrawl.store.store import Store

MOST_ROWS, MOST_BYTES, LONGEST_VALUE = 200, 50_000, 4_000


def _answer(location: str, query: str, seconds: int, megabytes: int) -> dict[str, Any]:
    signal.alarm(seconds)  # which ends this process, even if the server has gone
    store = Store.at(location, Settings(memory_megabytes=megabytes))
    with confined(store, query) as connection:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # a lower limit is in force
            resource.setrlimit(resource.RLIMIT_DATA, ((2 * megabytes + 1024) * 2**20,) * 2)
        advice = records_advice(connection, query)
        result = connection.execute(query)
        names, types = [column[0] for column in result.description], [column[1] for column in result.description]
        lines, size = list[list[Any]](), 0
        for row in chain([names], with_json_parsed(iter(result.fetchone, None), types)):
            line = list(map(_shorten, row))
            size += len(to_json(line).encode())
            if is_cut := size > MOST_BYTES or len(lines) > MOST_ROWS:
                advice = "There are more rows. Select less, aggregate, or page with ORDER BY, LIMIT and OFFSET."
                break
            lines.append(line)
    return {"columns": lines[0] if lines else [], "rows": lines[1:], "truncated": is_cut, "advice": advice}


def _shorten(value: Any) -> Any:
    text = value if isinstance(value, str) else to_json(value)
    return value if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}… [cut from {len(text):,} characters]"


if __name__ == "__main__":
    try:
        answer = _answer(*json.load(sys.stdin))
    except CrawlError as error:
        answer = {"error": str(error)[:LONGEST_VALUE]}
    sys.stdout.buffer.write(to_json(answer).encode())
