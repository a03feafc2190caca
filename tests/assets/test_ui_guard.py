"""What `roundcrawl ui` refuses and hides, on a store's own instance."""

import http.client
import json
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlsplit

import psutil

from tests.support.daemon import serving_ui

QUERY = "/graphql?query=" + quote("{ version }")
SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
    "Sec-WebSocket-Protocol": "graphql-ws",
}
RESOURCES = """{ repositoriesOrError { ... on RepositoryConnection { nodes {
    allTopLevelResourceDetails { configuredValues { value } configFields { defaultValueAsJson } } } } } }"""


def test_the_ui_obeys_its_own_pages_only_shows_no_secret_and_loads_nothing_from_the_store(crawl):
    def answer(headers, path=QUERY):
        with closing(http.client.HTTPConnection(own, timeout=120)) as connection:
            connection.request("GET", path, headers=headers)
            return connection.getresponse()

    crawl.seed()
    home, marker = Path(crawl.location, "dagster"), crawl.folder / "ran"
    program = f"open({str(marker)!r}, 'w')"
    home.mkdir()
    (home / "dagster.yaml").write_text("run_launcher: {module: theirs, class: Launcher}")
    (crawl.folder / "empty" / "dagster").mkdir(parents=True)  # as when the working folder is the store
    (crawl.folder / "empty" / "dagster" / "__init__.py").write_text(program)
    secret = f"alert_webhook={crawl.web.sites['news.example'].url('/s3cret')}"
    with serving_ui(crawl, "--set", secret, "--allow-host", "ui.example") as ui:
        own = urlsplit(ui.url).netloc
        for allowed in (
            {},
            {"Origin": ui.url, "Sec-Fetch-Site": "same-origin"},
            {"Host": "localhost:8000", "Origin": "http://localhost:8000"},  # through a tunnel
            {"Host": "ui.example", "Origin": "https://ui.example"},
            {"Origin": "https://ui.example"},  # from a proxy that rewrites Host
        ):
            assert [answer(allowed).status, answer(SOCKET | allowed, "/graphql").status] == [200, 101], allowed
        for foreign in (
            {"Origin": "http://other.example"},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:1"},
            {"Host": "other.example"},
            {"Host": "localhost.other.example", "Origin": "http://localhost.other.example"},
            {"Sec-Fetch-Site": "cross-site"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert [answer(foreign).status, answer(SOCKET | foreign, "/graphql").status] == [403, 403], foreign
        assert answer({}, "/graphql?query=%6Dutation" + quote("{ setNuxSeen }")).status == 403
        assert answer({}, "/").headers["X-Frame-Options"] == "SAMEORIGIN"

        shown = json.dumps(ui.graphql(RESOURCES))
        assert "alert_webhook" in shown and "s3cret" not in shown
        ui.launch("pause")
        ui.wait_for_runs_to_end()
        assert ui.runs() == ["SUCCESS"]
        main = psutil.Process(ui.process.pid)
        connections = [each for process in (main, *main.children(recursive=True)) for each in listening(process)]
        assert connections == [own]
    assert not marker.exists()
    files = [ui.log, *(file for file in home.rglob("*") if file.is_file())]
    assert [file for file in files if b"s3cret" in file.read_bytes()] == []


def listening(process):
    try:
        return [f"{each.laddr.ip}:{each.laddr.port}" for each in process.net_connections() if each.status == "LISTEN"]
    except psutil.NoSuchProcess:
        return []
