"""The store in tests/data/open-round-format-1, which release 0.1.0 made and which is never rewritten.

Its last round found the web below, and all its stages have run, but it was not committed. `writes.json` lists that
round's files in the order in which they were written. Without the last of them, it is the store at an earlier moment.
"""

import json
import shutil
from pathlib import Path

from tests.durability.kept_store import DATA, page
from tests.simweb.model import Reply, Web
from tests.simweb.pages import robots

FOLDER = DATA / "open-round-format-1"
PORT = 14918  # as in kept_store.py
ROUND = 1


def changed_web():
    """Its two sites are in different shards. Before, /edited told of a weasel, and /gone and /otter were there."""
    web = Web(delay=0, settings={"shards": 2}, port=PORT)
    zoo, farm = web.site("zoo", ip="127.10.77.1"), web.site("farm", ip="127.10.77.4")
    robots(zoo, "User-agent: *\nDisallow: /private\n")
    zoo.pages["/"] = page("zebra", ["/edited", "/gone", "/otter", "/otter-again", "/private"])
    zoo.pages["/edited"] = page("walrus", ["/new", farm.url("/linked"), farm.url("/zebra")])
    zoo.pages |= {"/new": page("newt"), "/otter-again": page("otter")}
    zoo.pages["/gone"] = zoo.pages["/otter"] = Reply("Gone", 410)
    farm.pages |= {"/": page("goat"), "/seeded": page("pony"), "/linked": page("lamb"), "/posted": page("pigeon")}
    # Copies of pages in the other shard, of which the open round finds one and the next round the other.
    farm.pages |= {"/walrus": page("walrus"), "/zebra": page("zebra")}
    return web


def writes():
    return json.loads((FOLDER / "writes.json").read_text())


def store_after(last_write, folder):
    """A copy of the store as it stood when that file had been written."""
    later = writes()[writes().index(last_write) + 1 :]
    shutil.copytree(FOLDER / "store", folder)
    for key in later:
        Path(folder, key).unlink()
    return folder
