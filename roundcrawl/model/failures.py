"""Defines a failed request twice: in Python for a running batch, and in SQL for queries on `fetches`.

A missing robots.txt or /sitemap.xml is the usual thing, and a file that we do not want is no fault of the site.
"""

INTERRUPTED = "interrupted"  # the error of a request that was under way when its batch ended
_NO_FAULT = ("unwanted_type", INTERRUPTED)
_LEAST_FOR_A_PAGE, _LEAST_FOR_OTHERS = 400, 429

HAS_FAILED = f"(error NOT IN {_NO_FAULT} OR status >= if(purpose = 'page', {_LEAST_FOR_A_PAGE}, {_LEAST_FOR_OTHERS}))"
OUTCOME = "coalesce(error, 'HTTP ' || status)"


def has_failed(purpose: str, status: int | None, error: str | None) -> bool:
    least = _LEAST_FOR_A_PAGE if purpose == "page" else _LEAST_FOR_OTHERS
    return error not in (None, *_NO_FAULT) or (status or 0) >= least
