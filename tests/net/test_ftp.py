import asyncio
import threading
from types import SimpleNamespace

import pytest
import turbohtml
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

from roundcrawl.net.exchange import Failure
from tests.net.wire import LIMIT, PAGE, fetching, request

ODD_NAME = '<b>"é" #1?.html'


@pytest.fixture
def ftp(tmp_path):
    (tmp_path / "pub" / "old files").mkdir(parents=True)
    (tmp_path / "pub" / ODD_NAME).write_bytes(PAGE)
    (tmp_path / "page").write_bytes(PAGE)
    (tmp_path / "big.html").write_bytes(b" " * (LIMIT + 1))
    (tmp_path / "film.mp4").write_bytes(bytes(100))
    site = SimpleNamespace(commands=[], replies={})  # replies: verb -> what to answer instead

    class Handler(FTPHandler):
        authorizer = DummyAuthorizer()

        def pre_process_command(self, line, cmd, arg):
            site.commands.append(cmd)
            if cmd in site.replies:
                self.respond(site.replies[cmd])
            else:
                super().pre_process_command(line, cmd, arg)

    Handler.authorizer.add_anonymous(str(tmp_path))
    server, stop = FTPServer(("127.0.0.1", 0), Handler, ioloop=IOLoop()), threading.Event()

    def serve():
        while not stop.is_set():
            server.ioloop.loop(timeout=0.01, blocking=False)
        server.close_all()

    async def fetch(target, **fields):
        async with fetching(["ftp"]) as fetchers:
            return await fetchers.fetch(request(site.origin + target, **fields))

    site.origin, site.handler = f"ftp://files.test:{server.address[1]}", Handler
    site.fetch = lambda target, **fields: asyncio.run(fetch(target, **fields))
    thread = threading.Thread(target=serve)
    thread.start()
    yield site
    stop.set()
    thread.join()


@pytest.mark.parametrize("unknown", [(), ("MLST", "MLSD", "EPSV", "SIZE")], ids=["modern", "old"])
def test_a_listing_links_to_files_that_can_be_fetched(ftp, unknown):
    ftp.replies = dict.fromkeys(unknown, "502 Not implemented")
    moved = ftp.fetch("/pub")
    assert (moved.status, moved.header("Location")) == (301, ftp.origin + "/pub/")
    links = turbohtml.parse(ftp.fetch("/pub/").body).select("a")
    assert [link.text for link in links] == [ODD_NAME, "old files/"]
    file, folder = (ftp.fetch("/pub" + link.attr("href")[1:]) for link in links)
    assert (file.status, file.body, file.mime_type, folder.status) == (200, PAGE, "text/html", 200)
    assert ftp.fetch("/page").mime_type == "text/html"
    assert ftp.fetch("/big.html").failure == Failure.too_large


@pytest.mark.parametrize(
    ("target", "method", "failure"),
    [("/big.html", "GET", Failure.too_large), ("/film.mp4", "GET", Failure.unwanted_type), ("/page", "HEAD", None)],
)
def test_what_is_not_wanted_is_not_transferred(ftp, target, method, failure):
    response = ftp.fetch(target, method=method)
    assert (response.status, response.failure, response.body) == (200, failure, b"")
    assert "RETR" not in ftp.commands


@pytest.mark.parametrize(
    ("target", "replies", "status"),
    [
        ("/gone.mp4", {}, 404),
        ("/gone/", {}, 404),
        ("/page", {"USER": "421 Too many users"}, 503),
        ("/page", {"PASS": "530 No anonymous"}, 403),
    ],
)
def test_refusals_become_statuses(ftp, target, replies, status):
    ftp.replies = replies
    response = ftp.fetch(target)
    assert (response.status, response.failure) == (status, None)


def test_the_address_in_a_pasv_reply_is_ignored(ftp):
    ftp.replies, ftp.handler.masquerade_address = {"EPSV": "502 No"}, "127.0.0.2"
    assert ftp.fetch("/page").body == PAGE


def test_a_privileged_data_port_is_refused(ftp):
    ftp.replies = {"EPSV": "229 Entering extended passive mode (|||0|)"}  # nothing can listen on port 0
    assert ftp.fetch("/page").failure == Failure.address_refused


@pytest.mark.parametrize("target", ["/page%0D%0ANOOP", "/page%00", "/pub%2F..%2Fpage"])
def test_a_path_cannot_carry_a_command_or_a_detour(ftp, target):
    assert (ftp.fetch(target).status, ftp.commands) == (400, [])
