"""Which requests of one render share an answer. The events are those of DevTools, and no browser runs."""

import asyncio
from base64 import b64decode

from roundcrawl.render.interception import Interceptor
from roundcrawl.render.jobs import BrowserResponse, Job

PAGE = "https://app.test/"


def paused(url, kind="Fetch", method="GET", **headers):
    return {"requestId": "1", "resourceType": kind, "request": {"url": url, "method": method, "headers": headers}}


def bodies_given(answer, *events):
    """Return the body that each request gets, or None where it is failed."""
    replies = []

    async def run():
        job = Job(PAGE, BrowserResponse(200, {}), 0, answer)
        interceptor = Interceptor(job, lambda _, **reply: replies.append(reply), 60)
        for event in (paused(PAGE, "Document"), *events):
            interceptor.take(event, is_top=True)
            await interceptor.answer_all()
        await interceptor.aclose()

    asyncio.run(run())
    return [b64decode(reply["body"]) if "body" in reply else None for reply in replies[1:]]


def test_where_a_script_was_redirected_to_is_not_given_to_other_kinds_of_request():
    old, private = PAGE + "old", "https://private.app.test/data"

    async def answer(request):
        return BrowserResponse(200, {}, b"secret", private) if request.url == old else None

    events = [paused(old, "Script"), paused(private, "Script"), paused(private)]
    assert bodies_given(answer, *events) == [b"", b"secret", None]
    events = [paused(old), paused(private), paused(private, method="POST")]
    assert bodies_given(answer, *events) == [b"", b"secret", None]


def test_requests_for_other_parts_of_one_url_get_their_own_answers():
    asked = []

    async def answer(request):
        asked.append(request.headers["range"])
        return BrowserResponse(206, {}, asked[-1].encode())

    events = [paused(PAGE + "rows", Range=part, Trace=str(n)) for n, part in enumerate(("0-9", "10-19", "0-9"))]
    assert bodies_given(answer, *events) == [b"0-9", b"10-19", b"0-9"]
    assert asked == ["0-9", "10-19"]
