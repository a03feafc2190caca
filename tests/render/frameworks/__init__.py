"""One small app, written in React and in Vue, on the real libraries that .ci/run installs.

Its routes are /p0.html and so on, which link to each other, /endless, /more and /graphql. Each gets its words from the
server, and every other path is answered with the same empty shell.
"""

import json
import os
import re
from pathlib import Path

import pytest

from tests.render.apps import script
from tests.simweb.model import Reply
from tests.simweb.pages import prose, robots

MODULES = Path(__file__).parents[3] / ".tools/frameworks/node_modules"
LIBRARIES = {
    "react": (
        "react/umd/react.production.min.js",
        "react-dom/umd/react-dom.production.min.js",
        "@remix-run/router/dist/router.umd.min.js",
        "react-router/dist/umd/react-router.production.min.js",
        "react-router-dom/dist/umd/react-router-dom.production.min.js",
    ),
    "vue": ("vue/dist/vue.global.prod.js", "vue-router/dist/vue-router.global.prod.js"),
}
PARTS_BEHIND_BUTTON = 4


def paragraphs(site, name):
    """The words of a route, or of a part of a list such as "more/2"."""
    return re.findall("<p>(.*)</p>", prose(f"{site.host} {name}", 3))


def install_app(site, framework, *, routing="path", routes=3, menu=()):
    """Make `site` the app. `routing` is "path" or "hash", and each numbered route also links to those in `menu`."""
    if not all((MODULES / name).exists() for name in LIBRARIES[framework]):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{framework} is not installed: see .ci/run")
    files = {f"/lib/{Path(name).name}": MODULES / name for name in LIBRARIES[framework]}
    files["/app.js"] = Path(__file__).with_name(f"{framework}.js")
    site.pages |= {target: script(path.read_bytes()) for target, path in files.items()}
    robots(site, "")
    site.pages["/sitemap.xml"] = Reply(status=404)
    tags = "".join(f'<script src="{target}"></script>' for target in files)
    shell = Reply(f'<!doctype html><title>App</title><div id="root" data-routing="{routing}"></div>{tags}')

    def answer(request):
        if request.target == "/api/graphql" and request.method == "POST":
            name = json.loads(request.body)["variables"]["name"]
            return _json({"data": {"story": {"paragraphs": paragraphs(site, name)}}})
        if match := re.fullmatch(r"/api/p(\d+)\.html", request.target):
            number = int(match[1])
            links = [f"/p{other % routes}.html" for other in (number + 1, 2 * number + 1, 2 * number + 2)]
            story = {"title": f"Story {number}", "paragraphs": paragraphs(site, f"p{number}")}
            return _json(story | {"links": [*dict.fromkeys(links), *menu]})
        if match := re.fullmatch(r"/api/((endless|more)/(\d+))", request.target):
            is_last = match[2] == "more" and int(match[3]) + 1 == PARTS_BEHIND_BUTTON
            return _json({"paragraphs": paragraphs(site, match[1]), "isLast": is_last})
        return Reply(status=404) if request.target.startswith("/api/") else shell

    site.fallback = answer


def _json(value):
    return Reply(json.dumps(value), type="application/json")
