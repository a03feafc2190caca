"""Neither the password nor the session of a site that is given as HTTPS travels in the clear."""

import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme

from tests.simweb.pages import article
from tests.support.crawling import Crawl

FORM = '<form method="post"><input name="word" type="password"></form>'


@contextmanager
def listening(context=None):
    """Yields its URL, and the method and cookies of each request."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append((self.command, self.headers["Cookie"]))
            self.rfile.read(int(self.headers["Content-Length"] or 0))
            self.send_response(200 if self.path in ("/", "/door") else 404)
            self.send_header("Content-Type", "text/html")
            if self.command == "POST":
                self.send_header("Set-Cookie", "member=1")
            self.end_headers()
            self.wfile.write((FORM if (self.command, self.path) == ("GET", "/door") else article(url)).encode())

        def do_POST(self):
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        url = f"{'https' if context else 'http'}://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield url, seen
        finally:
            server.shutdown()


def test_nothing_secret_goes_over_http(web, tmp_path, monkeypatch):
    def site(url):
        return [{"host": "127.0.0.1", "login": {"url": f"{url}door", "fields_from_env": {"word": "WORD"}}}]

    monkeypatch.setenv("WORD", "open sesame")
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(ca_file := str(tmp_path / "ca.pem"))
    with listening(context) as (secure, over_https), listening() as (plain, over_http):
        crawl = Crawl(web, tmp_path, shards=1, ca_file=ca_file, allow_networks=["127.0.0.1/32"], site=site(plain))
        crawl.seed(secure).run()
        assert "in the clear" in crawl.sql("SELECT detail FROM urls WHERE url = ?", secure)[0][0]

        crawl.configure(site=site(secure))
        crawl.seed(plain).run()
    assert crawl.documents().keys() == {secure, plain}
    assert ("GET", "member=1") in over_https
    assert set(over_http) == {("GET", None)}
