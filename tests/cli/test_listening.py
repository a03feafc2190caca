import socket

from crawl_cli.listening import url_of
from crawl_cli.main import main


def test_the_ui_says_that_a_host_name_is_unknown(tmp_path, monkeypatch, capsys):
    def fail(*_, **__):
        raise socket.gaierror(-2, "Name or service not known")

    monkeypatch.setattr(socket, "create_server", fail)
    assert main(["ui", "--store", str(tmp_path / "store"), "--host", "localhost"]) == 2
    assert "cannot listen on localhost port 3000: Name or service not known" in capsys.readouterr().err


def test_an_ipv6_address_stands_in_brackets():
    assert (url_of("::1", 80), url_of("127.0.0.1", 80)) == ("http://[::1]:80", "http://127.0.0.1:80")
