"""A real FTP server, crawled through the gate."""

import threading
import time
from itertools import pairwise

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

from tests.extract.samples import pdf
from tests.simweb.model import Web
from tests.support.crawling import Crawl

DELAY = 0.2


def test_listings_are_followed_at_the_hosts_pace_and_by_its_rules(tmp_path):
    root = tmp_path / "served"
    files = {
        "robots.txt": b"User-agent: *\nDisallow: /private/",
        "private/plans.txt": b"Not for crawlers",
        "pub/old files/read me.txt": b"Mirrors are listed below",
        "pub/tides.pdf": pdf("High water at noon", "/"),
        "pub/film.mp4": bytes(1000),
    }
    for name, body in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(body)
    commands, sessions = [], []

    class Handler(FTPHandler):
        authorizer = DummyAuthorizer()

        def on_connect(self):
            sessions.append(time.monotonic())

        def pre_process_command(self, line, cmd, arg):
            commands.append(line)
            super().pre_process_command(line, cmd, arg)

    def serve():
        while not stop.is_set():
            server.ioloop.loop(timeout=0.01, blocking=False)
        server.close_all()

    Handler.authorizer.add_anonymous(str(root))
    server, stop = FTPServer(("127.0.0.1", 0), Handler, ioloop=IOLoop()), threading.Event()
    origin, thread = f"ftp://127.0.0.1:{server.address[1]}", threading.Thread(target=serve)
    thread.start()
    try:
        crawl = Crawl(Web(DELAY), tmp_path, shards=1, schemes=["ftp"], content=["html", "text", "pdf"])
        crawl.seed(f"{origin}/").run()
    finally:
        stop.set()
        thread.join()

    documents, reasons = crawl.documents(), crawl.reasons()
    assert documents[f"{origin}/pub/old%20files/read%20me.txt"] == "Mirrors are listed below"
    assert documents[f"{origin}/pub/tides.pdf"] == "High water at noon"
    assert (reasons[f"{origin}/private/"], reasons[f"{origin}/pub/film.mp4"]) == ("robots", "unwanted_type")
    assert next(line for line in commands if "/" in line.partition(" ")[2][:1]) == "SIZE /robots.txt"
    assert not [line for line in commands if "private" in line or line == "RETR /pub/film.mp4"]
    assert min(later - earlier for earlier, later in pairwise(sessions)) >= DELAY
    assert crawl.sql("SELECT count(*) FROM fetches") == [(len(sessions),)]
