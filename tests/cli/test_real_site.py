"""Debian's Python documentation, behind a real nginx with gzip and TLS, against what wget reaches."""

import json
import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest
import trustme

from tests.support.crawling import PROGRAM
from tests.support.programs import free_port, require, running

pytestmark = pytest.mark.slow

DOCS = Path("/usr/share/doc/python3.11/html")
NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr;
events {{}}
http {{
    types {{ text/html html; text/css css; text/plain txt; image/png png; application/javascript js; }}
    default_type application/octet-stream;
    log_format visits escape=json '{{"agent": "$http_user_agent", "method": "$request_method", '
        '"target": "$request_uri", "status": $status, '
        '"type": "$sent_http_content_type", "encoding": "$sent_http_content_encoding"}}';
    access_log {folder}/access.log visits;
    client_body_temp_path {folder}/temp; proxy_temp_path {folder}/temp; fastcgi_temp_path {folder}/temp;
    uwsgi_temp_path {folder}/temp; scgi_temp_path {folder}/temp;
    gzip on;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate {folder}/server.pem; ssl_certificate_key {folder}/server.pem;
        root {root};
    }}
}}
"""


@pytest.fixture
def site(tmp_path):
    nginx = require("nginx")
    if not (DOCS / "index.html").exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("python3.11-doc is not installed")
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    (tmp_path / "nginx.conf").write_text(NGINX.format(folder=tmp_path, port=port, root=DOCS))
    with running([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"], tmp_path / "nginx.log", port=port):
        yield f"https://127.0.0.1:{port}/"


def test_a_real_site_is_crawled_whole_and_once(site, tmp_path):
    def visits(agent):
        lines = map(json.loads, (tmp_path / "access.log").read_text().splitlines())
        return [visit for visit in lines if visit["agent"].startswith(agent)]

    def pages(agent):
        return [visit for visit in visits(agent) if visit["status"] == 200 and visit["type"] == "text/html"]

    def roundcrawl(*words):
        done = subprocess.run([PROGRAM, *words], cwd=tmp_path, capture_output=True, text=True, timeout=400, check=False)
        assert done.returncode == 0, done.stderr
        return done

    wget = [require("wget"), "-q", "-r", "-l", "inf", "--ca-certificate", "ca.pem", "-P", "mirror", site]
    subprocess.run(wget, cwd=tmp_path, timeout=200, check=False)  # exits 8, for the dead links
    expected = {visit["target"] for visit in pages("Wget")}
    assert len(expected) > 400

    crawl = [
        "crawl",
        site,
        "--set",
        "delay_seconds=0",
        "--set",
        "ip_requests_per_second=1000",
        "--set",
        "extractor=fast",
    ]
    assert "TLS failed" in roundcrawl(*crawl).stderr
    assert visits("roundcrawl") == []

    roundcrawl(*crawl, "--set", "ca_file=ca.pem")
    assert {visit["target"] for visit in pages("roundcrawl")} == expected
    assert max(Counter(visit["target"] for visit in visits("roundcrawl") if visit["method"] == "GET").values()) == 1
    assert {visit["encoding"] for visit in pages("roundcrawl")} == {"gzip"}
    query = "select url from documents where text ilike '%asyncio is a library to write concurrent code%'"
    assert roundcrawl("sql", query, "--format", "csv").stdout.split() == ["url", f"{site}library/asyncio.html"]

    before = len(visits("roundcrawl"))
    roundcrawl(*crawl, "--set", "ca_file=ca.pem")
    assert len(visits("roundcrawl")) == before
