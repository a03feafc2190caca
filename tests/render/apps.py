"""Pages that are nothing without their scripts."""

import json

from tests.simweb.model import Reply
from tests.simweb.pages import prose


def shell(*scripts, code="", note=""):
    tags = "".join(f'<script src="{url}"></script>' for url in scripts)
    return Reply(
        f'<!doctype html><title>App</title><!--{note}--><main id="app">Loading</main>{tags}<script>{code}</script>'
    )


def script(code):
    return Reply(code, type="text/javascript")


def story(key, words="", **headers):
    return Reply(json.dumps(f"<p>{words}</p>{prose(key, 2)}"), type="application/json", headers=headers)


def showing(key, words=""):
    """Code that fills the page with no request."""
    return f"app.innerHTML = {story(key, words).body};"


def loading(url):
    """Code that fills the page from the URL in the expression `url`."""
    return f"fetch({url}).then(r => r.json()).then(html => app.innerHTML = html);"


def targets(requests, site):
    return [request.target for request in requests if request.host == site.host]
